"""Results stored by a released version open whole. Never regenerate the folders in stored/."""

import pytest

import eesim
from samples import TESTS


def test_format_1_opens_whole():
    results = eesim.load(TESTS / "stored" / "format-1")
    tables = (results.runs, results.steps(), results.queries(), results.metrics())
    assert [table.shape for table in tables] == [(2, 19), (6, 21), (3, 30), (0, 7)]
    assert list(results.summary().total_reward) == pytest.approx([2.505272, 2.865540])
