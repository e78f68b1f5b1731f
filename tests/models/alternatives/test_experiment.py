import copy
import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eesim
from eesim_plugins import Ei, Experiment, LookupTable, OnlineKg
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
    table = write("r.csv", RECIPES)
    options = {"name": name} if name else {"drop": "recipe"}
    Experiment(table, **options).results().to_csv("none.csv", index=False)
    lab = Experiment(table, past="none.csv", **options)
    first = lab.ask()
    second = lab.ask()
    third = lab.ask()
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
    with pytest.raises(eesim.InputError, match=r"line 3, column 1.*no alternative 'burnt'"):
        Experiment(
            table, name="recipe", past=write("p.csv", "alternative,result\nsoft,1\nburnt,0\n")
        )
    with pytest.raises(eesim.InputError, match="need a noise_sd"):
        Experiment(table, name="recipe", belief=LookupTable(prior_mean=0, prior_sd=1))
    with pytest.raises(eesim.InputError, match="needs 'classifier'"):
        Experiment(
            table,
            name="recipe",
            belief=LookupTable(prior_mean=0, prior_sd=1),
            noise_sd=1,
            policy=Ei(),
        )
    with pytest.raises(eesim.InputError, match="cannot be read"):
        Experiment("absent.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"nmae": "recipe"}, "Did you mean 'name'"),
        ({"gaps": "mean"}, "gaps: .*'median'"),
        ({"cost": -1}, "at least 0"),
        ({"policy": "kg"}, "instances"),
        ({"policy": OnlineKg()}, "needs a budget"),
        ({"policy": Ei(), "cost": 1}, "Only the KG policies"),
        ({"past": {"soft": 1}}, "past: It must be"),
    ],
)
def test_bad_arguments_are_explained(write, options, message):
    with pytest.raises(eesim.InputError, match=message):
        Experiment(write("r.csv", RECIPES), drop="recipe", **options)


def test_a_result_or_a_saved_index_is_never_a_feature(write):
    frame = pd.read_csv(write("r.csv", RECIPES))
    with pytest.raises(eesim.InputError, match="not a feature"):
        Experiment(frame.assign(Result=[1, 0, 1, 0, 0]), name="recipe")
    frame.to_csv("indexed.csv")
    with pytest.raises(eesim.InputError, match="no name"):
        Experiment(pd.read_csv("indexed.csv"), name="recipe")
    assert Experiment(frame.assign(lid=frame.heat > 170), name="recipe").features == (
        "heat",
        "minutes",
        "lid",
    )


def test_what_is_asked_for_can_be_looked_up_in_the_frame(write):
    frame = pd.read_csv(write("r.csv", RECIPES))
    for table in (frame.set_index("recipe"), frame.drop(columns="recipe").iloc[[4, 2, 3]]):
        assert list(Experiment(table).estimates().index) == list(table.index)
    assert Experiment(frame.assign(recipe=range(101, 106)), name="recipe").ask() in range(101, 106)


def test_the_budget_counts_open_measurements_until_they_are_cancelled(write):
    past = write("p.csv", "alternative,result\nsoft,1\nslow,N/A\n")
    lab = Experiment(write("r.csv", RECIPES), name="recipe", past=past, budget=2)
    asked = lab.ask()
    assert lab.ask() is None
    lab.cancel(asked)
    assert lab.ask() == asked


def test_past_results_follow_the_tables_decimal_mark_or_their_own(write):
    table = write("r.csv", RECIPES)
    belief = LookupTable(prior_mean=0, prior_sd=1)
    for text in ("recipe;result\nsoft;1,250\n", "alternative,result\nsoft,1.250\n"):
        options = {"belief": belief, "noise_sd": 1, "decimal": ",", "past": write("p.csv", text)}
        assert list(Experiment(table, name="recipe", **options).results().result) == [1.25]


def test_a_belief_taken_from_another_experiment_starts_afresh():
    first, second = np.random.default_rng(0).normal(size=(2, 20, 3))
    used = Experiment(first)
    used.ask()
    reused = Experiment(second, belief=used.belief)
    fresh = Experiment(second)
    np.testing.assert_array_equal(
        reused.policy.gains(reused.view()), fresh.policy.gains(fresh.view())
    )


def saved(lab, path="p.csv"):
    """Save it as the manual shows, and give the file's cells."""
    lab.results().to_csv(path, index=False)
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


NOTEBOOK = [
    ["Date", "Batch", "Recipe", "", "Result", "note", "note"],
    ["01.05.2027", "007", "crisp", "1e3", "1.0", "NA", "a; b; c"],
    ["02/05/27", "008", "usual", "", "", " ask Zoë, later", "d; e; f"],
    ["3 May", "0090", "slow", "1,250", "N/A", 'the 5" tin\nburnt, again', "\N{MINUS SIGN}3; g; h"],
    ["", "#10", "soft", "TRUE", "0.0", "=null", "20,5; i; j"],
]


def notebook(separator=","):
    with Path("p.csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=separator).writerows(NOTEBOOK)
    return "p.csv"


@pytest.mark.parametrize("separator", ",;\t")
def test_every_row_and_column_comes_through_saving_as_it_was(write, separator):
    table = write("r.csv", RECIPES)
    notebook(separator)
    for _ in range(2):
        assert saved(Experiment(table, name="recipe", past="p.csv")) == NOTEBOOK
    frame = Experiment(table, name="recipe", past="p.csv").results()
    assert saved(Experiment(table, name="recipe", past=frame)) == NOTEBOOK


def test_an_open_row_is_filled_in_place_and_learned_in_the_order_of_the_rows(write):
    table = write("r.csv", RECIPES)
    lab = Experiment(table, name="recipe", past=notebook())
    lab.recommend()
    lab.tell("usual", True)
    lab.tell("soft", True)
    expected = copy.deepcopy(NOTEBOOK)
    expected[2][4] = "1.0"
    assert saved(lab) == [*expected, ["", "", "soft", "", "1.0", "", ""]]
    plain = Experiment(table, name="recipe")
    for recipe, result in [("crisp", 1), ("usual", 1), ("soft", 0), ("soft", 1)]:
        plain.tell(recipe, result)
        plain.recommend()
    pd.testing.assert_series_equal(lab.estimates(), plain.estimates(), check_exact=True)


def test_a_cancelled_row_keeps_its_notes_and_is_not_open_again(write):
    table = write("r.csv", RECIPES)
    lab = Experiment(table, name="recipe", past=notebook())
    lab.cancel(lab.ask())
    lab.cancel("usual")
    expected = copy.deepcopy(NOTEBOOK)
    expected[2][4] = "cancelled"
    assert saved(lab) == expected
    assert Experiment(table, name="recipe", past="p.csv").awaited() == []


def test_saved_results_read_the_same_beside_a_column_of_decimal_commas(write):
    options = {"name": "recipe", "belief": LookupTable(prior_mean=0, prior_sd=1), "noise_sd": 1}
    write("p.csv", "heat;recipe;result\n20,5;soft;1,125\n21,5;slow\n")
    for _ in range(2):
        lab = Experiment(write("r.csv", RECIPES), past="p.csv", **options)
        assert saved(lab)[1:] == [["20,5", "soft", "1.125"], ["21,5", "slow", ""]]


def test_a_frames_dates_are_kept_even_as_its_index(write):
    days = pd.date_range("2027-05-01", periods=2, name="day")
    past = pd.DataFrame({"alternative": ["soft", "slow"], "result": [True, False]}, days)
    assert saved(Experiment(write("r.csv", RECIPES), name="recipe", past=past)) == [
        ["day", "alternative", "result"],
        ["2027-05-01", "soft", "1.0"],
        ["2027-05-02", "slow", "0.0"],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"recipe,result,note\nsoft,1,caf\xe9\n", "line 2: It is not UTF-8"),
        (b"recipe,result,note\nsoft,1,hot, dry\n", "line 2: It has 4 cells"),
        (b'recipe,result,note\nsoft,1,"hot\nslow,0,\n', "line 2: .*quotes"),
        (b'recipe,result,note\nsoft,1,"hot\nslow,0,5"\n', "line 2, .*takes in the rows"),
        (b"soft,1\n", "no header"),
    ],
)
def test_a_past_that_saving_would_spoil_is_refused(write, content, message):
    Path("p.csv").write_bytes(content)
    with pytest.raises(eesim.InputError, match=message):
        Experiment(write("r.csv", RECIPES), name="recipe", past="p.csv")


def test_an_accent_may_be_saved_as_a_character_of_its_own(write):
    table = write("r.csv", RECIPES.replace("soft", "cr\u00e8me"))
    past = write("p.csv", "recipe,result\ncre\u0300me,1\n")
    assert Experiment(table, name="recipe", past=past).recommend() == "cr\u00e8me"


def test_a_copy_goes_its_own_way(write):
    lab = Experiment(write("r.csv", RECIPES), name="recipe")
    other = copy.deepcopy(lab)
    other.tell("soft", True)
    assert lab.results().empty
    assert other.recommend() == "soft"
