"""Google's reports give the same result in each language. The samples are model-written."""

from datetime import date

import pytest

from recommender.errors import InputError
from recommender.readers.cells import is_total
from recommender.readers.formats.sources import list_inputs
from recommender.readers.headers import Request
from recommender.readers.inputs.placements import Given, read_placements
from recommender.readers.inputs.purchases import read_purchases
from recommender.readers.inputs.search_terms import read_search_terms
from recommender.readers.periods import stated_period
from recommender.readers.tables import open_tables
from tests.readers.loads import events, negatives_of

# The period, header, the states of a live, a paused and two removed rows, and the total's label.
KEYWORDS = [
    "March 1, 2026 - March 31, 2026|Keyword\tMatch type\tCampaign\tStatus|Exact match"
    "|Eligible|Paused|Removed|ad group removed|Total: Account",
    "1. März 2026 - 31. März 2026|Keyword\tKeyword-Option\tKampagne\tKeyword-Status|Genau passend"
    "|Aktiviert|Pausiert|Entfernt|Anzeigengruppe entfernt|Gesamt: Konto",
    "1 de marzo de 2026 - 31 de marzo de 2026|Palabra clave\tTipo de concordancia\tCampaña\tEstado"
    "|Concordancia exacta|Apta|En pausa|Retirada|campaña quitada|Total: Cuenta",
    "1\xa0mars 2026 - 31\xa0mars 2026|Mot clé\tType de correspondance\tCampagne\tÉtat|Mot clé exact"
    "|Éligible|Mis en veille|Supprimé|groupe d’annonces supprimé|Total\xa0: Compte",
    "1 de mar. de 2026 - 31 de mar. de 2026|Palavra-chave\tTipo de corresp.\tCampanha\tStatus"
    "|Correspondência exata|Qualificada|Pausada|Removida|campanha removida|Total: conta",
    "1 marzo 2026 - 31 marzo 2026|Parola chiave\tTipo di corrispondenza\tCampagna\tStato"
    "|Corrispondenza esatta|Idonea|In pausa|Rimossa|campagna rimossa|Totale: account",
    "1 maart 2026 - 31 maart 2026|Zoekwoord\tZoektype\tCampagne\tZoekwoordstatus|Exact zoeken"
    "|Geschikt|Onderbroken|Verwijderd|Advertentiegroep verwijderd|Totaal: Account",
]


@pytest.mark.parametrize("report", KEYWORDS, ids=["en", "de", "es", "fr", "pt", "it", "nl"])
def test_keyword_reports(write, report):
    period, header, exact, *states, total = report.split("|")
    rows = [f"[{n} total]\t{exact}\tPausiert\t{state}" for n, state in enumerate(states)]
    lines = ["Report", period, header, *rows, f" --\t --\t --\t{total}", ""]
    path = write("\n".join(lines), encoding="utf-16")
    found = read_purchases([path], advertiser="acme")
    assert found.purchases["term", "campaign"].rows() == [
        (f"{n} total", "Pausiert") for n in (0, 1)
    ]
    assert (found.summaries[0].counts["removed"], found.summaries[0].counts["total"]) == (2, 1)
    with open_tables(list_inputs([path])[0], Request("purchases", {})) as reading:
        (table,) = reading.tables
        rows = table.whole()
    assert table.period == (date(2026, 3, 1), date(2026, 3, 31))
    assert set(rows["match_type"].drop_nulls().str.to_lowercase()) == {"exact match"}
    assert rows.select(is_total(table, rows, "term")).to_series().arg_true().to_list() == [4]


@pytest.mark.parametrize(
    "report",
    [
        "Auszuschließendes Keyword;Keyword-Option|Genau passend|Passende Wortgruppe"
        "|Weitgehend passend",
        "Palabra clave negativa;Tipo de concordancia|Concordancia exacta|Concordancia de frase"
        "|Concordancia amplia",
        "Mot clé à exclure;Type de correspondance|Mot clé exact|Expression exacte|Requête large",
        "Palavra-chave negativa;Tipo de correspondência|Correspondência exata"
        "|Correspondência de frase|Correspondência ampla",
        "Parola chiave esclusa;Tipo di corrispondenza|Corrispondenza esatta|Corrispondenza a frase"
        "|Corrispondenza generica",
        "Uitgesloten zoekwoord;Zoektype|Exact zoeken|Zoeken op woordgroep|Breed zoeken",
    ],
    ids=["de", "es", "fr", "pt", "it", "nl"],
)
def test_negative_keyword_reports(write, report):
    header, *types = report.split("|")
    path = write("\n".join([header, *(f"word {n};{kind}" for n, kind in enumerate(types))]))
    found = read_purchases([path], advertiser="acme")
    assert negatives_of(found)["match_type"].to_list() == ["exact", "phrase", "broad"]
    assert found.purchases.is_empty()


def test_an_english_word_is_a_translation_only_among_others(write):
    assert events(write("user,site,tag,data\nu,a.example,sale,x\n"))["time"].to_list() == [None]
    found = events(write("user,site,Tag,Klicks\nu,a.example,2026-03-01,1\n"))
    assert found["time"].dt.date().to_list() == [date(2026, 3, 1)]


# The headings of the query, its state, the placement, the campaign and three results; two labels.
RESULTS = [
    "Suchbegriff|Hinzugefügt/Ausgeschlossen|Placement|Kampagne|Klicks|Kosten|Conversions"
    "|Ausgeschlossen|Gesamt",
    "Término de búsqueda|Añadido/Excluido|Emplazamiento|Campaña|Clics|Coste|Conversiones"
    "|Excluido|Total",
    "Terme de recherche|Ajouté/Exclu|Emplacement|Campagne|Clics|Coût|Conversions|Exclu|Total\xa0",
    "Termo de pesquisa|Adicionada/excluída|Canal|Campanha|Cliques|Custo|Conversões|Excluído|Total",
    "Termine di ricerca|Aggiunto/escluso|Posizionamento|Campagna|Clic|Costo|Conversioni"
    "|Escluso|Totale",
    "Zoekterm|Toegevoegd/uitgesloten|Plaatsing|Campagne|Klikken|Kosten|Conversies"
    "|Uitgesloten|Totaal",
]


@pytest.mark.parametrize("report", RESULTS, ids=["de", "es", "fr", "pt", "it", "nl"])
def test_reports_of_results(write, report):
    query, state, placement, *shared, excluded, total = report.split("|")
    numbers = "1\u202f204;1\u202f095,64;31,50" if "Coût" in shared else "1.204;1.095,64;31,50"
    body = f"{';'.join([state, *shared])}\na.example;{excluded};c;{numbers}\n"
    body += f"{total}: x; --; --;{numbers}\n"
    queries, places = write(f"{query};{body}", "a.csv"), write(f"{placement};{body}", "b.csv")
    for found in (
        read_search_terms([queries], advertiser="acme").rows,
        read_placements([places], Given()).placements,
    ):
        assert found["campaign", "clicks", "cost", "conversions"].rows() == [
            ("c", 1204, 1095.64, 31.5)
        ]
        assert found["state"].item() in (2, "excluded")
    for path, right in [(queries, "search-terms"), (places, "placements")]:
        with pytest.raises(InputError, match=f"`recommender load {right}`"):
            read_purchases([path], advertiser="acme")


@pytest.mark.parametrize(
    ("title", "last"),
    [
        ("Exported on 2026-04-02\nAll time", None),
        ("Exported on 2026-04-02\nПериод: 01.03.2026 - 07.03.2026", 7),  # noqa: RUF001
        ("Search terms report\nMarch 1, 2026", 1),
        ("Keyword report (Mar 1, 2026)", 1),
        ("Report Time: 3/1/2026,3/7/2026", 7),
    ],
)
def test_periods(title, last):
    assert stated_period(title) == (last and (date(2026, 3, 1), date(2026, 3, last)))
