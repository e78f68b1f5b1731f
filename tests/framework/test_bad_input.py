"""Each mistake gets one message and status 2, and nothing is run or written."""

from pathlib import Path

import pytest

from samples import PLAIN

MISTAKES = {
    "replicatons = 3": ["mine.toml: replicatons:", "Did you mean 'replications'?"],
    "world.ua_kw_per_c = 1": ["world.ua_kw_per_c", "Did you mean 'ua_kw_per_k'?"],
    "world.planning.horizon = 1": ["Did you mean 'horizon_h'?"],
    "agents.idle.beleif = 'gp'": ["agents.idle.beleif", "Did you mean 'belief'?"],
    "user.utility = 'bel'": ["user.utility", "no utility 'bel'", "Did you mean 'bell'?"],
    "agents.mine.preset = 'gp_evio'": ["Did you mean 'gp_evoi'?"],
    "agents.mine.belief.lengthscale = 1": ["agents.mine.belief", "needs a kind"],
    "user.delay.minutes = -5": ["user.delay.minutes", "greater than or equal to 0, not -5"],
    "user.delay.minutes = nan": ["user.delay.minutes", "finite"],
    "user.delay.minutes = true": ["user.delay.minutes", "valid number"],
    "user.delay.minutes = '3'": ["user.delay.minutes", "valid number"],
    "user.delay = 5": ["user.delay", "kind of delay"],
    "user = 5": ["user", "must be a table"],
    "replications = 40\nuser.delay.minutes.normal = [1, 1]": ["drawn in replication"],
    "world.weather = { kind = 'file', path = 'no.epw' }": ["world.weather.path", "no file"],
    "world.weather = 'file'": ["world.weather.path", "required"],
    "world.weather = { kind = 'file', path = 'mine.toml' }": ["no rows with times"],
    "agents.gp_evoi.belief = 'forest'": [
        "agents.gp_evoi.policy",
        "preview",
        "'forest'",
        "from: comfort, gp",
    ],
    "[agents.mine]": ["agents.mine.controller", "needs a belief"],
    "agents.gp_evoi.belief.scales.indoor = 1": ["Did you mean 'indoor_c'?"],
    "agents.gp_evoi.policy.samples = { choice = [1] }": ["Only numbers in [world], [user] and"],
    "world.cop = { unifrom = [1, 2] }": ["Did you mean 'uniform'?"],
    "world.cop = { uniform = [3, 2] }": ["world.cop", "[low, high]"],
    "world.start = 'June'": ["world.start", "a date and time"],
    "world.start = { months = [13] }": ["world.start", "months from 1 to 12"],
    "world.start = 2018-01-01T00:00:00Z": ["offset"],
    "world.contexts = [{ hours = 20 }]": ["start or contexts"],
    "world.start = 'random'\nworld.contexts = [{ hours = 2 }]": ["last 2 h"],
    "world.contexts = [{ hours = 20, strat = 'random' }]": ["Did you mean 'start'?"],
    "world.planning.high_c = 0": ["buckets"],
    "hours = 3\nsteps = 3": ["not both"],
    "hours = 0": ["hours"],
    "seed = -1": ["seed"],
    "seed = 1.5": ["seed"],
    "[agents.NULL]\ncontroller = 'idle'": ["agents.NULL", "missing value"],
    "[variants.none]": ["variants.none", "missing value"],
    "agents.idle = false": ["There are none"],
    "[variants.v]\n'agents.omni.belief' = 'gp'": ["variant v", "no such agent"],
    "[variants.v]\nseed = 1\n'world.cop' = 1\nworld.cop = 2": ["given twice"],
    "[variants.v]\nsweep.seed = [1]": ["cannot vary"],
    "[sweep]\n'world.cop' = 3": ["sweep", "world.cop", "list"],
    "[sweep]\n'world.cop' = [3, 3.0]": ["twice"],
    "[sweep]\n'world.cop' = [3, -1]": ["sweep", "world.cop", "-1"],
    "[sweep]\nhours = [3]\nsteps = [4]": ["sweep: hours", "would be ignored"],
    "agents.idle.assumes.cost.jnd = 1\nvariants.v.user.cost = 'constant'": ["variant 'v'"],
    "plugins = ['absent.py']": ["no plugin file", "absent.py"],
    "plugins = 'mine.py'": ["must be a list"],
    "hours = = 3": ["mine.toml", "line 2"],
}


def assert_refused(result, *phrases):
    assert result.exit_code == 2
    assert result.stdout == ""
    assert result.stderr.count("\n") == 1
    for phrase in phrases:
        assert phrase in result.stderr
    assert not Path("output").exists()


@pytest.mark.parametrize("command", ["run", "check"])
@pytest.mark.parametrize("text", MISTAKES)
def test_a_mistake_in_a_scenario(cli, write, command, text):
    write("mine.toml", f"extends = '{PLAIN}'\n{text}")
    assert_refused(cli(command, "mine.toml"), *MISTAKES[text])


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["--set", "hours"], "KEY=VALUE"),
        (["--set", "world.weather={kind=file}"], "not valid TOML"),
        (["--set", "world.cpo=1"], "--set: world.cpo: The world 'house' has no such key. Did you"),
        (["--set", "world.cop=nan"], "finite"),
        (["--set", "user.cost.scales.indoor=3"], "--set: user.cost"),
        (["--set", "world.weather=a.epw"], '{ kind = "file", path = "a.epw" }'),
        (["--set", "agents.idlle.controller=idle"], "Did you mean 'idle'?"),
        (["--set", "extends=quickstart"], "Only a file"),
        (["--agents", "idel"], "Did you mean 'idle'?"),
        (["--variants", "slow"], "no variant 'slow'"),
        (["--jobs", "0"], "--jobs"),
        (["--data", "absent"], "--data"),
        (["--rerun", "some"], "--rerun"),
    ],
)
def test_a_mistake_on_the_command_line(cli, arguments, phrase):
    assert_refused(cli("run", PLAIN, *arguments), phrase)


@pytest.mark.parametrize(
    ("text", "setting"),
    [
        ("[variants.a]\n[variants.b]\n'user.delay.minutes' = 90", "user.delay.minutes=5"),
        ("[variants.b]\nuser.delay = 'lognormal'", "user.delay={minutes=5}"),
        ("[variants.b]\nsteps = 5", "hours=3"),
        ("[sweep]\n'world.cop' = [2, 3]", "world.cop=2"),
    ],
)
def test_a_setting_that_would_be_masked(cli, write, text, setting):
    write("mine.toml", f"extends = '{PLAIN}'\n{text}")
    assert_refused(cli("run", "mine.toml", "--set", setting), "--set", "would be ignored")


def test_scenarios_that_cannot_be_found_or_finished(cli, write):
    assert_refused(cli("run", "quikstart"), "Did you mean 'quickstart'?")
    write("a.toml", "extends = 'b.toml'")
    write("b.toml", "extends = 'a.toml'")
    assert_refused(cli("run", "a.toml"), "leads back")
    assert_refused(cli("run", write("c.toml", "[agents.idle]")), "no length")
    assert_refused(cli("run", write("d.toml", "")), "There are none")
    assert_refused(cli("summary", "absent"), "not an eesim results folder")
    assert_refused(cli("describe", "evio"), "Did you mean 'evoi'?")
