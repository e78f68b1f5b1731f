"""The examples in the docstrings of `Results`."""

import doctest
import inspect

from eesim import Results


def test_each_public_call_has_an_example_and_they_all_run():
    names = [name for name in vars(Results) if not name.startswith("_") and name != "analysis"]
    texts = [inspect.getdoc(each) for each in (Results, *(getattr(Results, n) for n in names))]
    assert all(">>>" in text for text in texts)
    examples = doctest.DocTestParser().get_doctest("\n\n".join(texts), {}, "Results", None, 0)
    assert doctest.DocTestRunner(verbose=False).run(examples).failed == 0
