"""The public data sets, which are kept beside the checkout and never committed."""

import os
from functools import cache
from pathlib import Path

import pytest

from benchmarks import datasets


def shared(relative) -> Path:
    """The path of a file under ../shared/data. Skips the test without it, and fails in CI."""
    path = datasets.DATA / relative
    if not path.exists():
        reason = f"../shared/data/{relative} is absent"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    return path


@cache
def purchases(relative="overture/purchases.csv"):
    """(context, terms) of a purchases file or a basket file."""
    shared(relative)
    return datasets.purchases(relative)
