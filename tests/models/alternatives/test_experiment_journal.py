import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eesim
from eesim_plugins import Experiment, LookupTable, Measuring, Random, Thompson
from samples import TESTS

RECIPES = pd.DataFrame(
    {"heat": [160, 180, 220, 140], "minutes": [20, 25, 25, 90]},
    pd.Index(["soft", "usual", "crisp", "slow"], name="recipe"),
)
PAST = "day,recipe,result\n01,crisp,1\n02,slow,\n03,soft,N/A\n"


def open_lab(table=RECIPES, **options):
    return Experiment(table, journal="lab.db", **options)


def lines(lab):
    return lab.results().to_csv(index=False).splitlines()


class InTurn(Measuring):
    """It remembers whose turn it is."""

    def setup(self, context):
        super().setup(context)
        self.turn = 0

    def scores(self, view):
        self.turn += 1
        return np.roll([1.0, 0, 0, 0], self.turn)


@pytest.mark.parametrize("policy", [None, Thompson(), Random(), InTurn()])
def test_restarted_before_every_call_it_does_as_one_left_running(write, policy):
    options = {"past": write("p.csv", PAST), "policy": policy, "seed": 4}
    calm = Experiment(RECIPES, **options)
    for round_ in range(3):
        asked = [calm.ask(), calm.ask()]
        assert [open_lab(**options).ask(), open_lab(**options).ask()] == asked
        calm.tell(asked[1], round_ % 2)
        open_lab(**options).tell(asked[1], round_ % 2)
        oldest = calm.awaited()[0]
        calm.cancel(oldest)
        open_lab(**options).cancel(oldest)
    later = open_lab()
    assert later.awaited() == calm.awaited() != []
    pd.testing.assert_frame_equal(later.results(), calm.results())
    pd.testing.assert_series_equal(later.estimates(), calm.estimates(), check_exact=True)


def test_a_table_saved_at_any_earlier_time_adds_nothing(write):
    lab = open_lab(past=write("p.csv", PAST), policy=InTurn())
    tables = [lab.results()]
    for call in (
        lab.ask,
        lambda: lab.tell("crisp", True),
        lambda: lab.cancel("usual"),
        lambda: lab.tell("usual", True),
        lambda: lab.tell("slow", False),
        lab.ask,
        lambda: lab.cancel("crisp"),
    ):
        call()
        tables.append(lab.results())
    expected = lab.estimates()
    for number, table in enumerate(tables):
        later = Experiment(RECIPES, past=table, journal=shutil.copy("lab.db", f"{number}.db"))
        pd.testing.assert_series_equal(later.estimates(), expected, check_exact=True)
        assert later.awaited() == []


def test_what_the_user_adds_to_the_table_is_taken_once(write):
    open_lab(past=write("p.csv", PAST)).tell("usual", False)
    edited = "recipe,result,who\ncrisp,1,Al\nslow,yes,Bo\nsoft,N/A,\nusual,,Cy\nsoft,0,Di\n"
    expected = [
        "recipe,result,who,day",
        "crisp,1.0,Al,01",
        "slow,1.0,Bo,02",
        "soft,N/A,,03",
        "usual,0.0,Cy,",
        "soft,0.0,Di,",
    ]
    for past in (write("p.csv", edited), "p.csv", None):
        assert lines(open_lab(past=past)) == expected


def test_a_repeat_of_a_cancelled_trial_counts_once(write):
    lab = open_lab(policy=InTurn())
    lab.cancel(lab.ask())
    lab.tell("usual", True)
    past = write("p.csv", "recipe,result\nusual,1\nusual,\n")
    assert lines(open_lab(past=past)) == ["recipe,result", "usual,1.0", "usual,"]


@pytest.mark.parametrize("row", ["crisp,0", "crisp,N/A", "soft,1"])
def test_a_table_that_contradicts_the_journal_is_refused(write, row):
    open_lab().tell("crisp", True)
    before = Path("lab.db").read_bytes()
    with pytest.raises(eesim.InputError, match=r"line 2: .* journal has 'crisp' with the result 1"):
        open_lab(past=write("p.csv", f"recipe,result\n{row}\n"))
    assert Path("lab.db").read_bytes() == before


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (RECIPES.rename(index={"slow": "raw"}), "no alternative 'raw'"),
        (RECIPES[:3], "lacks its alternative 'slow'"),
        (RECIPES.replace(220, 230), "'crisp' has heat = 220.0, and the table's has 230.0"),
        (RECIPES[["heat"]], "features are heat, minutes"),
    ],
)
def test_a_journal_of_other_alternatives_is_refused_and_its_results_carry_over(table, message):
    open_lab().tell("crisp", True)
    with pytest.raises(eesim.InputError, match=message):
        open_lab(table)
    moved = Experiment(table, past=Experiment.results_in("lab.db"), journal="new.db")
    assert lines(moved) == lines(open_lab(RECIPES[::-1])) == ["alternative,result", "crisp,1.0"]


def test_numbers_are_not_taken_for_successes():
    open_lab(belief=LookupTable(prior_mean=0, prior_sd=1), noise_sd=1).tell("soft", 0.7)
    with pytest.raises(eesim.InputError, match="results are numbers"):
        open_lab()


@pytest.mark.parametrize("reaches_disk", [False, True])
def test_after_a_failed_commit_it_agrees_with_its_journal(monkeypatch, reaches_disk):
    append = eesim.Journal.append

    def failing(journal, records):
        if reaches_disk:
            append(journal, records)
        raise KeyboardInterrupt

    lab = open_lab(policy=Thompson())
    first = lab.ask()
    with monkeypatch.context() as patch:
        patch.setattr(eesim.Journal, "append", failing)
        for call in (lambda: lab.cancel(first), lambda: lab.tell("slow", True), lab.ask):
            with pytest.raises(KeyboardInterrupt):
                call()
    assert lab.results().result.count() == reaches_disk
    restarted = Experiment(RECIPES, policy=Thompson(), journal=shutil.copy("lab.db", "copy.db"))
    assert [lab.ask() for _ in range(6)] == [restarted.ask() for _ in range(6)]
    assert lines(lab) == lines(restarted)


def test_a_journal_of_format_1_opens():
    lab = Experiment(RECIPES, journal=shutil.copy(TESTS / "stored" / "journal-1.db", "lab.db"))
    assert lines(lab) == [
        "day,recipe,result",
        "01,crisp,1.0",
        "02,slow,cancelled",
        "03,soft,N/A",
        ",usual,0.0",
        ",slow,",
    ]
    lab.tell("slow", True)
    assert open_lab().awaited() == []
