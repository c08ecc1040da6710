"""The names that users choose among. Settings, the command line and the maths share them."""

from typing import Literal

DEFAULT_MODEL, NO_MODEL = "sentence-transformers/all-MiniLM-L6-v2", "none"

Source = Literal["basis", "pairs", "quorum", "stems", "ontology", "search_terms", "meaning"]
Guard = Literal["adult", "gambling", "drugs", "weapons", "brands", "places"]
Platform = Literal["google", "microsoft", "amazon"]  # those that an upload can be for
Sort = Literal["rank", "volume", "cpc"]
RankingMethod = Literal["confidence", "learned"]
MetaruleKind = Literal[
    "shared_stem",
    "any_stem",
    "all_stems",
    "subset",
    "all_subsets",
    "generalization",
    "neighborhood",
]
ClusteringMethod = Literal["auto", "ase", "lap", "icl", "louvain"]
GraphRule = Literal["weighted", "shared-visitor"]
