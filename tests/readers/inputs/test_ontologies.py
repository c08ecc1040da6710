import pytest

from recommender.errors import InputError
from recommender.readers.inputs.ontologies import read_ontology
from tests.shared import shared


def test_paths_imply_their_ancestors(write):
    tree = read_ontology(write("Site > Age >50\nsite > Site\nDomain\nSite > Age >50\n", "web.txt"))
    assert tree.name == "web"
    assert tree.nodes.rows() == [
        ("Domain", None, "Domain", False),
        ("Site", None, "Site", False),
        ("Site > Age >50", "Site", "Age >50", False),
        ("site > Site", "Site", "Site", False),
    ]
    assert tree.summary.counts == {"node": 3, "repeated": 1, "not a node": 0}


def test_a_table_of_terms_without_roots_implies_them():
    tree = read_ontology([("[B Vitamin]", "Vitamins"), ("b12", "b vitamin")], name="health")
    assert tree.nodes.rows() == [
        ("vitamins", None, "vitamins", True),
        ("b vitamin", "vitamins", "b vitamin", True),
        ("b12", "b vitamin", "b12", True),
    ]


def test_named_columns(write):
    path = write("Nr;Ober;Titel\nb;a;Zelte\na;;Camping\n")
    tree = read_ontology(path, columns={"id": "Nr", "parent": "Ober", "name": "Titel"})
    assert tree.nodes.rows() == [("a", None, "Camping", False), ("b", "a", "Zelte", False)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("term,parent\nx,a\na,b\nb,c\nc,a\n", "rows 3, 4, 5: .*cycle"),
        ("term,parent\na,A\n", "row 2: .*cycle"),
        ("term,parent\na,\nb,c\n", "row 3: the parent 'c' of 'b' is missing"),
        ("id,parent,name\n1,9,A\n", "row 2: the parent '9' of 'A' is missing"),
        ("term,parent\na,b\nx,b\na,c\n", "rows 2 and 4: 'a' has two parents"),
        ("1 - A > X\n1 - B > X\n", "rows 1 and 2: '1' has two parents"),
        ("1 - A > X\n2 - A > X\n", "rows 1 and 2: .*two ids"),
        ("id,parent,name\n1,,A\n1,,B\n", "rows 2 and 3: .*two names"),
        ("A > B\nA > > C\n", "row 2: .*empty name"),
        (" > ".join("a" * 20_000) + "\n", "row 1: .*limit of 32 levels"),
        ("term,parent\n" + "".join(f"{n + 1},{n}\n" for n in range(9999)), "row 33: .*32 levels"),
        ("term,parent\n", "no nodes"),
        ("tents\nstoves\n", "flat list.*`recommender load purchases`"),
    ],
    ids=lambda text: text[:24],
)
def test_anything_but_a_tree_names_its_rows(write, content, cause):
    with pytest.raises(InputError, match=cause):
        read_ontology(write(content))


def test_public_trees_load_whole():
    groceries = read_ontology(shared("groceries/ontology.txt")).nodes
    with_parents = groceries.join(groceries, left_on="parent_id", right_on="node_id")
    assert len(set(groceries["node_id"]) - set(groceries["parent_id"])) == 169
    assert (with_parents["name"] == with_parents["name_right"]).sum() >= 19
    iab = read_ontology(shared("taxonomies/iab_content_3.1.tsv")).nodes
    assert (iab.height, iab["parent_id"].null_count()) == (704, 37)
