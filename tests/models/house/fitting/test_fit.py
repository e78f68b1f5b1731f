"""Fitting a population to votes."""

import itertools
import json
import tomllib
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm

import eesim
from eesim_plugins.house.fitting.fit import fit_people
from eesim_plugins.house.fitting.scenario_text import Base, scenario_text
from eesim_plugins.house.people.likelihood import log_likelihoods
from eesim_plugins.house.votes.options import VoteFile
from eesim_plugins.house.votes.reading import read_votes
from samples import OUTSIDE
from voters import saved, simulated_votes

DORN = OUTSIDE / "data" / "votes" / "dorn.csv"


def fitted(votes):
    return fit_people(read_votes(Path(saved(votes)), VoteFile()))


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    path = tmp_path_factory.mktemp("votes") / "votes.csv"
    simulated_votes(10, 24, slope=0.3).to_csv(path, index=False)
    return fit_people(read_votes(path, VoteFile()))


def test_the_likelihood_equals_a_sum_over_every_sequence_of_moods():
    indoor_c, votes, kept = np.array([27.0, 22, 19]), np.array([0, 1, 2]), np.array([0, 0.7, 0.2])
    neutral_c, band_k, noise_k, share, careless = 23, 5, 2, 0.4, 0.05
    moods, weights = np.polynomial.hermite_e.hermegauss(5)
    weights /= weights.sum()
    total = 0
    for path in itertools.product(range(5), repeat=3):
        felt = norm(
            indoor_c - neutral_c + noise_k * share**0.5 * moods[[*path]], noise_k * 0.6**0.5
        )
        below = np.array([felt.cdf(np.inf), felt.cdf(band_k / 2), felt.cdf(-band_k / 2), [0] * 3])
        chances = -np.diff(below, axis=0)[votes, range(3)] * (1 - careless) + careless / 3
        stays = np.diff(path, prepend=-1) == 0
        total += np.prod(chances * (kept * stays + (1 - kept) * weights[[*path]]))
    guess = np.array([[[neutral_c, np.log(band_k), np.log(noise_k)]]])
    found = log_likelihoods(indoor_c, votes, kept, np.array([0, 3]), guess, share, careless)
    assert found.item() == pytest.approx(np.log(total), abs=1e-5)


def test_a_long_run_of_votes_does_not_underflow():
    count = 5000
    arrays = np.full(count, 23.0), np.zeros(count, int), np.zeros(count), np.array([0, count])
    found = log_likelihoods(*arrays, np.array([[[23, np.log(4), np.log(2)]]]), 0.0, 0.0)
    assert found.item() == pytest.approx(count * norm.logsf(1), rel=1e-5)


def test_it_recovers_a_population():
    found = fitted(simulated_votes(40, 60, slope=0.25, day_share=0.4)).estimates
    truth = {"neutral_c": 23, "neutral_sd_k": 1.5, "band_k": 6, "noise_k": 2, "band_sigma": 0.3}
    for name, value in (truth | {"outdoor_slope": 0.25, "day_correlation": 0.4}).items():
        assert found[name].value == pytest.approx(value, abs=3 * found[name].se), name
    assert found["neutral_c"].se == pytest.approx(1.5 / 40**0.5, rel=0.35)
    assert found["outdoor_slope"].low > 0.15
    assert found["day_correlation"].low > 0.2


def test_it_says_what_a_file_cannot_show():
    fit = fitted(simulated_votes(10, 24)[["person", "indoor_c", "vote"]])
    assert fit.estimates["outdoor_slope"] is fit.estimates["day_correlation"] is None
    assert "no outdoor temperature" in fit.notes[0]
    assert "cannot show the correlation of one day's votes" in fit.notes[1]


def swapped(votes):
    return votes.assign(vote=votes.vote.replace({"cooler": "warmer", "warmer": "cooler"}))


def shuffled(votes):
    return votes.assign(vote=votes.vote.sample(frac=1, random_state=0).to_numpy())


@pytest.mark.parametrize(
    ("votes", "cause"),
    [
        (simulated_votes(4, 100), "Too few people"),
        (simulated_votes(300, 1), "Too few people"),
        (simulated_votes(10, 8), "Too few votes"),
        (simulated_votes(spread_k=0.2), "hardly varies"),
        (simulated_votes().assign(indoor_c=np.repeat(range(18, 30), 40)), "within a person"),
        (simulated_votes().query("vote != 'warmer'"), "Too few votes for 'warmer'"),
        (swapped(simulated_votes()), "the wrong way"),
        (shuffled(simulated_votes()), "do not clearly follow"),
    ],
)
def test_votes_that_cannot_show_a_population_get_no_fit(cli, votes, cause):
    done = cli("fit", "people", saved(votes), "--out", "people.toml")
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr
    assert not Path("people.toml").exists()


def test_the_command_writes_a_scenario_of_those_people_and_that_prior(cli):
    votes = saved(simulated_votes(10, 24).assign(humidity_pct=61), 'my "votes".csv')
    Path("fits").mkdir()
    Path("fits/people.toml").write_text("# Edited by hand.")
    done = cli("fit", "people", votes, "--out", "fits/people.toml", "--format", "json")
    assert Path("fits/people.toml.1.bak").read_text() == "# Edited by hand."
    estimates = json.loads(done.stdout)["estimates"]
    scenario = eesim.read_scenario("fits/people.toml")
    for key in ("user.utility", "prior.ranges", "agents.burst.belief.population.ranges"):
        median_k, sigma = scenario.setting(f"{key}.band_k")["lognormal"]
        assert median_k == pytest.approx(estimates["band_k"]["value"], rel=0.01)
        assert sigma == pytest.approx(estimates["band_sigma"]["value"], rel=0.01)
    assert scenario.setting("user.utility.humidity_pct") == 61
    noise_k = estimates["noise_k"]["value"]
    assert scenario.setting("user.override.setpoint_sd_k") == pytest.approx(noise_k, rel=0.01)
    thermostat = scenario.setting("agents.thermostat.controller")
    middle_c = (thermostat["heat_c"] + thermostat["cool_c"]) / 2
    assert middle_c == pytest.approx(estimates["neutral_c"]["value"], abs=0.01)
    assert Path("fits/people.shares.png").read_bytes().startswith(b"\x89PNG")
    assert len(eesim.start("fits/people.toml", "burst", overrides={"hours": 24}).play().queries) > 0


def test_it_leaves_out_the_agents_that_ask_for_numbers(small, write):
    write("people.toml", scenario_text(small, "votes.csv", Base("household", Path("people.toml"))))
    before = eesim.read_scenario("household").agents()
    assert eesim.read_scenario("people.toml").agents() == [a for a in before if a != "gp_evoi"]


def test_one_fit_can_extend_another_file_and_keeps_its_prices(small, write):
    write("base/mine.toml", 'extends = "household-fitted"\nuser.utility.discomfort_per_h = 2')
    text = scenario_text(small, "votes.csv", Base("base/mine.toml", Path("fits/people.toml")))
    assert tomllib.loads(text)["extends"] == "../base/mine.toml"
    scenario = eesim.read_scenario(write("fits/people.toml", text))
    assert scenario.setting("agents.recommended.belief.population.utility.discomfort_per_h") == 2
    assert scenario.setting("prior.utility.bias") == pytest.approx(0.3, abs=0.15)


@pytest.mark.parametrize("out", ["votes.csv", "mine.toml", "."])
def test_it_never_replaces_its_inputs(cli, write, out):
    write("mine.toml", 'extends = "household-fitted"')
    done = cli("fit", "people", saved(simulated_votes()), "--out", out, "--extends", "mine.toml")
    assert done.exit_code == 2
    assert done.stderr.startswith(f"Error: --out {out}")


def test_only_a_house_can_be_extended(cli):
    done = cli("fit", "people", saved(simulated_votes()), "--out", "p.toml", "--extends", "kg-demo")
    assert (done.exit_code, "not the house" in done.stderr) == (2, True)


@pytest.mark.skipif(not DORN.exists(), reason="the real votes are not here")
def test_household_fitted_has_the_population_of_its_study(cli):
    done = cli("fit", "people", DORN, "--out", "people.toml")
    assert "simulated people are unlike" not in done.stdout
    ours, fresh = map(eesim.read_scenario, ("household-fitted", "people.toml"))
    for name, form in (
        ("preferred_c", "normal"),
        ("band_k", "lognormal"),
        ("noise_k", "lognormal"),
    ):
        wanted = fresh.setting(f"user.utility.{name}")[form]
        assert ours.setting(f"user.utility.{name}")[form] == pytest.approx(wanted, rel=0.02)
