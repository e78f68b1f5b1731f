import pandas as pd
import pytest

import eesim
from eesim_plugins import Ei, Experiment, LookupTable
from samples import trials

RECIPES = (
    "recipe,heat,minutes\nsoft,160,20\nusual,180,25\ncrisp,220,25\nslow,140,90\nagain,180,25\n"
)


def test_it_chooses_as_the_simulated_agent_does(write):
    rows = "".join(f"{x},{(x * 7) % 11},{x / 12}\n" for x in range(1, 12))
    path = write("t.csv", "a,b,p\n" + rows)
    results = trials(
        ["recommended"], {"world.table": {"path": str(path), "true_mean": "p"}, "steps": 4}
    )
    lab = Experiment(path, drop="p")
    for query, step in zip(
        results.queries().itertuples(), results.steps().itertuples(), strict=True
    ):
        assert lab.ask() == query.a_alternative
        lab.tell(int(query.a_alternative), query.answer)
        assert lab.recommend() == step.recommended


@pytest.mark.parametrize("name", ["recipe", None])
def test_it_picks_up_from_its_stored_results(write, name):
    table, options = write("r.csv", RECIPES), {"name": name} if name else {"drop": "recipe"}
    Experiment(table, **options).results().to_csv("none.csv", index=False)
    lab = Experiment(table, past="none.csv", **options)
    first, second, third = lab.ask(), lab.ask(), lab.ask()
    lab.tell(third, True)
    lab.tell(first, False)
    lab.results().to_csv("past.csv", index=False)
    for past in ("past.csv", lab.results()):
        later = Experiment(pd.read_csv(table), past=past, **options)
        pd.testing.assert_series_equal(later.estimates(), lab.estimates())
        pd.testing.assert_frame_equal(later.results(), lab.results())
        assert later.ask() != second
    assert lab.estimates()[third] > 0.5 > lab.estimates()[first]


def test_past_results_may_be_written_as_a_person_would(write):
    past = write("p.csv", "Date;Recipe;Result\n1 May;crisp;Yes\n2 May;slow;no\n3 May;usual;\n")
    lab = Experiment(write("r.csv", RECIPES), name="recipe", past=past)
    assert lab.recommend() == "crisp"
    assert {lab.ask() for _ in range(3)} == {"soft", "crisp", "slow"}  # not usual, nor its twin


def test_mistakes_are_refused_and_teach_nothing(write):
    table = write("r.csv", RECIPES)
    lab = Experiment(table, name="recipe")
    with pytest.raises(eesim.InputError, match="Did you mean 'crisp'"):
        lab.tell("crispy", True)
    for result in (0.7, "no", -1, None):
        with pytest.raises(eesim.InputError, match="True or False"):
            lab.tell("crisp", result)
    assert lab.results().empty
    with pytest.raises(eesim.InputError, match="line 3, column 1.*no alternative 'burnt'"):
        Experiment(
            table, name="recipe", past=write("p.csv", "alternative,result\nsoft,1\nburnt,0\n")
        )
    with pytest.raises(eesim.InputError, match="need a noise_sd"):
        Experiment(table, name="recipe", belief=LookupTable())
    with pytest.raises(eesim.InputError, match="needs 'classifier'"):
        Experiment(table, name="recipe", belief=LookupTable(), noise_sd=1, policy=Ei())
    with pytest.raises(eesim.InputError, match="cannot be read"):
        Experiment("absent.csv")
