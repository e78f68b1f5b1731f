import doctest

import pytest

import eesim


@pytest.mark.parametrize(
    "call",
    [
        *(eesim.run, eesim.load, eesim.start, eesim.open_agent, eesim.tune),
        *(eesim.best_action, eesim.tied_best, eesim.calendar, eesim.csv_text, eesim.suggest),
        *(eesim.write_file, eesim.States, eesim.Query, eesim.Run, eesim.Measure, eesim.gym.Env),
    ],
)
def test_the_example_in_a_docstring_gives_what_it_shows(call):
    examples = doctest.DocTestParser().get_doctest(call.__doc__, {"eesim": eesim}, "", None, None)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted
    assert not failed
