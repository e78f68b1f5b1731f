"""The examples in the docstrings of the calls that `eesim_plugins` exports."""

import doctest
import inspect

from eesim_plugins import Experiment, write_pomdp


def test_each_public_call_has_an_example_and_they_all_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    methods = [getattr(Experiment, name) for name in vars(Experiment) if not name.startswith("_")]
    texts = [inspect.getdoc(each) for each in (Experiment, *methods, write_pomdp)]
    assert all(">>>" in text for text in texts)
    examples = doctest.DocTestParser().get_doctest("\n\n".join(texts), {}, "plugins", None, 0)
    assert doctest.DocTestRunner(verbose=False).run(examples).failed == 0
