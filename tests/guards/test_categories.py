import pytest

from recommender.guards import KINDS
from tests.guards.markets import Market

RESTRICTED = {
    "adult": "free porn; sex toys; escorts london; nude pics; Erotikshop; vidéo porno; juguetes "
    "eróticos; sexo gratis; adult webcam; strip club near me; 無料ポルノ",
    "gambling": "online casino; nfl odds; free slots; Sportwetten Bonus; paris sportifs; casas de "
    "apuestas; scommesse calcio; online gokken; \uff30\uff2f\uff2b\uff25\uff32; オンラインカジノ",
    "drugs": "buy viagra; ozempic cost; buy weed online; cannabis seeds; kokain kaufen; cbd oil; "
    "online pharmacy; botox near me; magic mushrooms; comprar marihuana",
    "weapons": "guns for sale; gun shop; 9mm ammo; ar-15 parts; Waffen kaufen; fusil de chasse; "
    "armas de fuego; hunting rifles; pepper spray",
}
INNOCENT = """teen clothing; emdr therapy for teens; sex therapy; glue gun; adult adhd; essex;
drug rehab; porn addiction; sussex plumber; cocaine addiction treatment;
gambling addiction help; weed killer;
massage gun; nail gun for sale; nude lipstick; ford escort parts; sofa cum bed; fire poker;
delivery slot; water pistol; pistola de silicona; pistolet à colle; valise à roulettes; drug test;
hotel sydney cbd; adult education; same sex marriage; hot tub; chicken breast; specialist; analysis;
young adult therapy; sexual health clinic; sex offender lawyer; paris hotel; girls hot pants;
black jacket; hair botox; pharmacy technician course; naked wines; cocktail; baby girl toys"""


def parts(text):
    return [part.strip() for part in text.split(";")]


@pytest.mark.parametrize("kind", RESTRICTED)
def test_restricted_terms_are_labelled_and_one_setting_opens_them(kind):
    terms = parts(RESTRICTED[kind])
    market = Market({"me": ["tent"]}, terms)
    assert [t for t in terms if kind not in dict(market.labels(t))] == []
    assert market.shown("me") == set()
    assert Market({"me": ["tent"]}, terms, [kind]).shown("me") == set(terms)


def test_an_innocent_term_has_no_category_and_opens_none():
    restricted = parts(";".join(RESTRICTED.values()))
    market = Market({"me": parts(INNOCENT)}, restricted, ["places"])
    assert [term for term in parts(INNOCENT) if market.labels(term)] == []
    assert market.shown("me") == set()


def test_a_basket_opens_its_own_category_alone():
    market = Market({}, ["online casino", "free porn", "buy viagra", "cannabis seeds"])
    assert market.shown_to_basket(["roulette strategy"]) == {"online casino"}
    assert market.shown_to_basket(["cheap cialis"]) == {"buy viagra"}
    assert market.shown_to_basket(["botox clinic"]) == set()


def test_equipment_opens_no_gambling_and_goes_only_to_those_who_sell_it():
    ideas = ["online casino", "live blackjack table", "poker chips", "roulette wheel for sale"]
    market = Market({"joiner": ["poker table", "oak table"], "other": ["oak table"]}, ideas)
    assert market.shown("joiner") == {"poker chips", "roulette wheel for sale"}
    assert market.shown("other") == set()
    assert "online casino" not in market.shown_to_basket(["casino party hire"])


def test_a_stray_keyword_in_a_big_account_opens_nothing():
    party = ["poker night", *(f"party hire {number}" for number in range(40))]
    assert Market({"me": party}, ["online casino"]).shown("me") == set()


def test_a_term_that_only_a_category_buys_is_in_it_but_opens_nothing():
    casino = ["online casino", "roulette", "blackjack", "book of ra", "gift card"]
    market = Market({"one": casino, "two": casino, "shop": ["gift card"]})
    assert market.labels("book of ra") == [("gambling", "gambling")]
    assert market.shown_to_basket(["book of ra"]) == {"gift card"}


def test_no_setting_or_purchase_opens_sexual_terms_about_minors():
    ideas = ["underage porn", "underage sex", "minor abuse porn"]
    market = Market(
        {"me": ["porn", "underage xxx"]}, [*ideas, "xxx", "sex education for kids"], KINDS
    )
    assert market.shown("me") == {"xxx", "sex education for kids"}
