import hashlib
from dataclasses import replace

import numpy as np
import pytest

from recommender.errors import ModelError
from recommender.ranking import model_format
from recommender.ranking.learned.features import FEATURES
from tests.ranking.markets import lists_of, ranker_of
from tests.ranking.test_ranker import synthetic


@pytest.fixture(scope="module")
def ranker():
    return ranker_of(synthetic(60), 6, method="learned")


def test_a_change_of_names_needs_a_new_version(ranker):
    arrays, values = model_format.contents(ranker)
    names = " ".join(sorted([*arrays, *values]))
    assert (model_format.VERSION, hashlib.sha1(names.encode()).hexdigest()[:8]) == (2, "a256fa19")
    assert "recommender." not in str(values)


def test_a_newer_model_is_refused(ranker, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_format, "VERSION", 3)
        data = model_format.dump(ranker)
    with pytest.raises(ModelError, match=r"has format 3, .* Upgrade this program"):
        model_format.load(data)


def test_the_networks_inputs_are_found_by_name(ranker):
    learned, order = ranker.learned, np.random.default_rng(0).permutation(len(FEATURES))
    shuffled = replace(
        learned,
        features=[FEATURES[place] for place in order],
        scaling=type(learned.scaling)(*(part[order] for part in vars(learned.scaling).values())),
        network=replace(
            learned.network,
            inner=learned.network.inner[order],
            linear=learned.network.linear[order],
        ),
    )
    assert lists_of(replace(ranker, learned=shuffled), 3) == lists_of(ranker, 3)
