"""An agent with no simulator, and its journal."""

import shutil
import stat
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eesim
from eesim_plugins.house.dynamics.models import Learned
from eesim_plugins.house.logs.options import LogFile
from eesim_plugins.house.logs.reading import read_log
from samples import TESTS
from scripted_home import CALLS_PER_HOUR, START, call, calls_in, open_scripted, readings

CALLS = 34 * CALLS_PER_HOUR
TWO = {"occupants": {"ada": {}, "bertrand": {}}}
BOTH = {"home": ["ada", "bertrand"], "awake": ["ada", "bertrand"]}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """A journal, and what each call gave."""
    path = tmp_path_factory.mktemp("journal") / "home.db"
    with open_scripted(path) as agent:
        return path, [call(agent, number) for number in range(CALLS)]


def believed(agent, occupant=None):
    view = agent._current().agent.serving(occupant).view
    return view.expected(view.state.replace(indoor_c=np.arange(18.0, 30))).tolist()


def test_killed_after_each_question_it_acts_as_one_that_was_left_running(unbroken):
    path, expected = unbroken
    agent = open_scripted("home.db")
    restarts = 0
    for number in range(CALLS):
        result = call(agent, number)
        assert result == expected[number]
        if isinstance(result, eesim.Question):
            restarts += 1
            if restarts % 2:
                agent.close()  # which saves a snapshot. Otherwise it is opened from an older one
            if restarts == 6:
                Path("home.db-snapshot").write_bytes(b"damaged")
            agent = open_scripted("home.db")
            assert agent.open_questions[-1] == result
    assert restarts > 6
    assert calls_in("home.db") == calls_in(path)


def test_fed_a_simulated_runs_observations_it_asks_and_acts_as_in_that_run():
    overrides = {
        "hours": 72,
        "world.control": "setpoints",
        "agents.recommended.policy.optimism": 0.05,
    }
    overrides |= {"user.delay": {"kind": "fixed", "minutes": 80}, "user.utility.preferred_c": 19}
    overrides |= {"user.utility.band_k": 2, "user.utility.noise_k": 1}
    run = eesim.start("household-fitted", "recommended", overrides=overrides)
    books = run.play()
    start = books.steps[0].columns["time_utc"]
    asked = [each for each in books.queries if each.status != "declined" and each.requested]
    turns = {each.step: each for each in books.queries if not each.requested}
    assert len(asked) > 3
    assert turns

    agent = eesim.open_agent("household-fitted", "recommended", overrides=overrides, journal="a.db")
    questions = []
    for step in books.steps:
        now = {name: step.columns[name] for name in ("indoor_c", "outdoor_c", "home", "awake")}
        agent.observe(time=step.columns["time_utc"], **now, overridden=step.columns["overridden"])
        for number, each in enumerate(asked, start=1):
            if each.answered_h == step.time_h:
                agent.tell(number, each.reply)
        if step.step in turns:
            agent.override(indoor_c=turns[step.step].query.states["indoor_c"][0])
        if question := agent.ask():
            questions.append((step.step, question.wording))
        setpoints = agent.act()
        if not step.columns["overridden"]:
            assert setpoints == eesim.Setpoints(
                step.columns["heat_to_c"], step.columns["cool_to_c"]
            )
        later = [
            (n, q) for n, q in enumerate(asked, 1) if 0 < (q.answered_h or 0) - step.time_h < 1
        ]
        for number, each in sorted(later, key=lambda pair: pair[1].answered_h):
            felt = each.query.states
            now = {"indoor_c": felt["indoor_c"].mean(), "outdoor_c": felt["outdoor_c"][0]}
            time = start + timedelta(hours=each.answered_h)
            agent.observe(time=time, **now, home=True, awake=True)
            agent.tell(number, each.reply)
    assert questions == [(each.step, each.wording) for each in asked]


def test_late_and_repeated_readings_and_answers_change_nothing():
    agent = open_scripted("home.db")
    assert agent.observe(**readings(2))
    question = agent.ask()
    setpoints = agent.act()
    assert not agent.observe(**readings(2))
    assert not agent.observe(**readings(1, indoor_c=5))
    assert agent.act() == setpoints
    assert agent.observe(**readings(24 * 60 + 7))  # long after the scenario's hours
    before = believed(agent)
    assert agent.tell(question.id, "warmer")
    after = believed(agent)
    assert not agent.tell(question.id, "cooler")
    assert believed(agent) == after != before
    assert agent.ask() is not None
    assert [each.type for each in calls_in("home.db")].count("late") == 1
    with pytest.raises(eesim.InputError, match="No question with the id 99"):
        agent.tell(99, "warmer")


@pytest.mark.parametrize("wrong_h", [8760, -57 * 8760])
def test_it_recovers_from_a_wrong_clock(wrong_h):
    agent = open_scripted("home.db")
    agent.observe(**readings(wrong_h))
    taken = [agent.observe(**readings(hour)) for hour in range(6)]
    assert taken[2:] == [True] * 4
    assert open_scripted("home.db").observe(**readings(6))
    assert np.ptp(read_log(Path("home.db"), LogFile()).times) < np.timedelta64(6, "h")


def test_after_a_change_of_settings_it_learns_again_from_the_record(unbroken):
    shutil.copy(unbroken[0], "home.db")
    with open_scripted("home.db") as agent:
        expected = believed(agent), agent.open_questions
    with open_scripted("home.db", overrides={"agents.recommended.policy.rest_h": 2}) as agent:
        assert (believed(agent), agent.open_questions) == expected
    with pytest.raises(eesim.InputError, match="journal of one unnamed person"):
        open_scripted("home.db", overrides=TWO)


def test_a_full_disk_is_a_clear_error_and_loses_nothing_that_was_acknowledged(unbroken):
    agent = open_scripted("home.db")
    connection = agent._keeper.journal._connection
    (pages,) = connection.execute("PRAGMA page_count").fetchone()
    connection.execute(f"PRAGMA max_page_count = {pages + 2}")
    given = []
    with pytest.raises(eesim.JournalError, match=r"home\.db: It cannot be written.*disk is full"):
        given.extend(call(agent, number) for number in range(CALLS))
    number = len(given)
    assert len(calls_in("home.db")) == number > 4
    connection.execute("PRAGMA max_page_count = 100000")
    assert [call(agent, each) for each in range(number, 60)] == unbroken[1][number:60]


def test_a_belief_that_fails_cannot_lose_an_answer_or_lock_the_journal():
    class Brittle(eesim.Belief):
        learns_categories = True

        def expected(self, states):
            return np.zeros(states.shape)

        def update(self, answer, noise_sd):
            raise ValueError("on purpose")

    options = {"journal": "home.db", "overrides": {"agents.no_questions.belief": Brittle}}
    agent = eesim.open_agent("home", "no_questions", **options)
    agent.observe(**readings(2))
    with pytest.raises(ValueError, match="on purpose"):
        agent.vote("warmer")
    assert calls_in("home.db")[-1].data["reply"] == "warmer"
    with pytest.warns(UserWarning, match="could not take in 1 .* on purpose"):
        eesim.open_agent("home", "no_questions", **options)


def test_only_its_owner_can_read_it_and_one_process_write(unbroken, python):
    for file in (unbroken[0], Path(f"{unbroken[0]}-snapshot")):
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
    with open_scripted("home.db"):
        second = python("-c", "from eesim.journal import Journal; Journal('home.db', 'agent')")
    assert "Another process has it open" in second.stderr


def test_a_snapshot_from_elsewhere_is_not_unpickled(unbroken, monkeypatch):
    for ending in ("", "-snapshot"):
        shutil.copy(f"{unbroken[0]}{ending}", f"home.db{ending}")
    loaded = []
    monkeypatch.setattr("eesim.live.snapshots.cloudpickle.loads", loaded.append)
    open_scripted("home.db").close()
    assert not loaded


def test_erasing_a_person_leaves_what_a_journal_without_them_would_teach(cli):
    def live(journal, people):
        agent = open_scripted(journal, overrides={"occupants": {name: {} for name in people}})
        for hour in range(2, 10):
            agent.observe(**readings(hour, home=people, awake=people))
            for name in people:
                agent.vote("warmer" if name == "bertrand" else "the same", name)
                agent.note("hour", hour, name)
        return agent

    agent = live("home.db", ["ada", "bertrand"])
    last = agent.ask(["bertrand"])
    assert "Another process" not in cli("export", "home.db", "--out", "out").stderr
    agent.close()
    assert "Did you mean 'bertrand'" in cli("erase", "home.db", "bertram").stderr
    assert cli("erase", "home.db", "bertrand").stdout.startswith("17 records of bertrand")
    assert not [path for path in Path().glob("home.db*") if b"bertrand" in path.read_bytes()]
    assert stat.S_IMODE(Path("home.db").stat().st_mode) == 0o600
    erased = open_scripted("home.db", overrides={"occupants": {"ada": {}}})
    assert believed(erased, "ada") == believed(live("alone.db", ["ada"]), "ada")
    assert erased.ask().id > last.id


def test_an_export_has_the_record_and_no_reward(unbroken, cli):
    path, given = unbroken
    assert cli("export", path, "--out", "out").exit_code == 0
    results = eesim.load("out")
    steps = results.steps()
    assert steps.indoor_c.tolist() == [readings(hour)["indoor_c"] for hour in range(34)]
    assert steps.time_utc[0] == START
    assert steps.time.diff().max() == pd.Timedelta(hours=2)
    assert steps.proposed_heat_to_c.tolist() == [each.heat_to_c for each in given[3::4]]
    asked = results.queries(requested=True)
    assert asked.wording.tolist() == [each.wording for each in given[1::4] if each]
    assert results.runs.total_reward.isna().all()
    assert "total_reward" not in results.summary()

    page = results.report().read_text("utf-8").partition("<script")[0]
    loss = -np.log(asked.chance.dropna()).mean()
    for words in (f">{loss:.2f}<", "comfort.preferred_c", "dynamics.error_k", "no reward"):
        assert words in page
    assert "simulated" not in page
    for refused in (("replay", "out", "journal-0"), ("run", "quickstart", "--out", "out")):
        assert "journal's export" in cli(*refused).stderr


def test_the_fits_read_a_journal(unbroken, cli):
    path, _ = unbroken
    assert cli("score", path, "--out", "scores.csv").exit_code == 0
    replies = [each.data["reply"] for each in calls_in(path) if each.type == "answered"]
    assert pd.read_csv("scores.csv").vote.replace("no change", "the same").tolist() == replies
    log = read_log(path, LogFile())
    (shares,) = log.use.values()
    assert shares.reshape(-1, 12).mean(axis=1).tolist() == [bool(hour % 3) for hour in range(33)]
    assert log.indoor_c[::12].tolist() == [readings(hour)["indoor_c"] for hour in range(33)]
    assert (np.diff(log.times) == np.timedelta64(5, "m")).all()


def test_a_stored_journal_of_format_1_opens_whole(cli):
    shutil.copy(TESTS / "stored/agent-journal-1.db", "home.db")
    types = {each.type for each in eesim.Journal.stream("home.db", "agent")}
    assert len(types) == 10
    assert cli("export", "home.db", "--out", "out").exit_code == 0
    queries = eesim.load("out").queries()
    assert queries.reply.dropna().tolist() == ["warmer", "cooler"]
    with open_scripted("home.db", overrides=TWO) as agent:
        (question,) = agent.open_questions
        assert (question.id, agent.noted("mine", "ada")) == (2, [1, 2])
        agent.observe(**readings(9, **BOTH))
        assert agent.tell(2, "the same")


def test_it_learns_the_house_from_what_the_equipment_did_and_heeds_a_forecast():
    class Noting(Learned):
        seen: list = []

        def learn(self, transition):
            self.seen.append((transition.share, transition.hours))
            return False

    agent = open_scripted(overrides={"agents.recommended.dynamics": Noting})
    for minutes, action in ((0, "heating"), (15, "idle"), (40, "idle"), (60, "cooling")):
        agent.observe(**readings(minutes / 60, hvac_action=action, power_kw=10 / 3 / 2))
    view = agent._current().agent.view
    assert view.dynamics.seen == [(pytest.approx(0.5 / 4), 1)]

    forecast = [(START + timedelta(hours=hour), -2.0 * (hour - 2)) for hour in range(2, 15)]
    agent.observe(**readings(2, outdoor_c=0, forecast=forecast))
    outlook = agent._current().agent.view.lookahead.outlook()["outdoor_ahead_c"].values
    assert outlook[:10] == pytest.approx(-2.0 * np.arange(1, 11), abs=0.3)
