"""The examples in the docstrings of the journal and the conformance check give what they show."""

import doctest
import inspect

import pytest

import eesim
from eesim import Journal
from eesim.testing import check

JOURNAL = [
    Journal,
    Journal.append,
    Journal.read,
    Journal.records_in,
    Journal.stream,
    Journal.require_open,
    Journal.close,
]


@pytest.mark.parametrize("documented", [JOURNAL, [check]], ids=["journal", "check"])
def test_the_examples_give_what_they_show(documented, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "\n\n".join(map(inspect.getdoc, documented))
    names = {"eesim": eesim, "__name__": "__main__"}
    examples = doctest.DocTestParser().get_doctest(text, names, "examples", None, 0)
    outcome = doctest.DocTestRunner(verbose=False).run(examples)
    assert outcome.attempted >= len(documented)
    assert outcome.failed == 0
