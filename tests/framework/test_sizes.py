"""Absurd sizes are refused with their key and their limit, and large real ones are not."""

from pathlib import Path

import numpy as np
import pytest

import eesim
from samples import PLAIN

HOUSE = f"extends = '{PLAIN}'\n"
EVOI = HOUSE + "[agents.gp_evoi.policy]\n"
BEST = HOUSE + "[agents.recommended.policy]\n"


def measuring(generator, agent="kg", more=""):
    world = f"world = {{ kind = 'alternatives', generator = {{ {generator} }} }}"
    return f"{world}\nsteps = 30\n{more}\n[agents.{agent}]"


def tabular(states, actions, more=""):
    names = [f"s{index}" for index in range(max(states, actions))]
    world = f"kind = 'tabular'\nstates = {names[:states]}\nactions = {names[:actions]}"
    return f"steps = 3\n[agents.omni]\n[world]\n{world}\n{more}"


PAST = {
    "steps ahead": (HOUSE + "step_minutes = 0.002", "720,000 steps", "200,000", "step_minutes"),
    "horizon": (HOUSE + "world.planning.horizon_h = 1e8", "planning.horizon_h", "1000000"),
    "grid": (
        HOUSE + "world.planning = { horizon_h = 1000, bucket_k = 0.2 }",
        "80,000,000 numbers, on 200 x 200",
        "25,000,000",
    ),
    "drawn horizon": (
        HOUSE + "replications = 9\nworld.planning.horizon_h.choice = [24, 500000]",
        "500,000 steps",
    ),
    "drawn grid": (
        HOUSE
        + "replications = 40\nworld.planning.bucket_k.choice = [2, 2, 2, 2, 2, 2, 2, 0.2]\n"
        + "agents.gp_evoi.policy.horizon_h = 1000",
        "agents.gp_evoi.policy",
        "200 x 200",
    ),
    "hours": (HOUSE + "hours = 1e9\nstep_minutes = 1e5", "1,000,000,000 h", "1,000,000."),
    "step": (HOUSE + "step_minutes = 1e300", "step_minutes", "10,000,000,000"),
    "evoi": (EVOI + "samples = 800000000", "policy.samples", "100000"),
    "evoi product": (EVOI + "samples = 90000\nhorizon_h = 500", "samples or horizon_h"),
    "candidates": (BEST + f"ages_h = {list(range(1, 2000))}", "2,000 candidates", "1,000."),
    "previews": (BEST + "samples = 90000", "50,000,000", "lower samples"),
    "queries": (
        HOUSE + "hours = 500\nagents.gp_always.policy.max_per_step = 9000",
        "4,500,000 queries",
    ),
    "count": (measuring("count = 900000000"), "generator.count", "1000000"),
    "features": (measuring("features = 200000"), "generator.features", "3000"),
    "cells": (measuring("count = 90000, features = 1000"), "90,000,000", "10,000,000"),
    "pairs": (measuring("count = 100001"), "agents.kg.policy", "100,000."),
    "records": (
        measuring("count = 90000, features = 20", "ucb", "record.beliefs_every_steps = 1"),
        "record.beliefs_every_steps",
        "50,000,000",
    ),
    "transitions": (tabular(1000, 100), "100,000,000", "20,000,000"),
    "folded": (tabular(100, 100, "fold_actions = true"), "10,000 rewards", "5,000."),
    "lists": ("seed = " + "[" * 4000 + "]" * 4000, "32 deep"),
    "a few lists": ("seed = " + "[" * 40 + "]" * 40, "seed: It is nested"),
    "dotted": ("a." * 50_000 + "a = 1", "32 deep"),
    "digits": (HOUSE + "hours = " + "9" * 400, "hours", "100 digits"),
    "more digits": (HOUSE + "hours = " + "9" * 5000, "100 digits"),
    "agents": (HOUSE + "".join(f"[agents.a{n}]\n" for n in range(600)), "601", "500."),
    "runs": (HOUSE + f"replications = 6000\nsweep.seed = {list(range(1000))}", "6,000,000 runs"),
}


@pytest.mark.parametrize("case", PAST)
def test_a_size_past_its_limit_is_refused(cli, write, case):
    text, *phrases = PAST[case]
    refused = cli("run", write("mine.toml", text))
    assert refused.exit_code == 2
    assert refused.stderr.count("\n") == 1
    for phrase in phrases:
        assert phrase in refused.stderr
    assert not Path("output").exists()


@pytest.mark.parametrize(
    "setting", ["seed=" + "[" * 4000 + "]" * 4000, "sweep." * 4000 + "a=1"], ids=["value", "key"]
)
def test_deep_nesting_on_the_command_line_is_refused(cli, setting):
    refused = cli("check", PLAIN, "--set", setting)
    assert refused.exit_code == 2
    assert "32 deep" in refused.stderr


def test_a_dict_that_holds_itself_or_a_huge_array_is_refused():
    endless = {}
    endless["world"] = endless
    with pytest.raises(eesim.InputError, match="world: It is nested"):
        eesim.run(endless)
    huge = {"world.cop": np.broadcast_to(1.0, (10**6, 10**6))}
    with pytest.raises(eesim.InputError, match=r"world\.cop: It has more than 2,000,000 values"):
        eesim.start(PLAIN, "idle", overrides=huge)


def test_a_long_chain_of_files_is_refused(write):
    for index in range(50):
        write(f"{index}.toml", f"extends = '{index + 1}.toml'")
    write("50.toml", PLAIN.read_text())
    assert eesim.start("1.toml", "idle").info.timing.steps == 12
    with pytest.raises(eesim.InputError, match="more than 50 files"):
        eesim.start("0.toml", "idle")


def test_a_joint_draw_of_too_many_alternatives_is_refused():
    world = {"kind": "alternatives", "outcomes": "real", "generator": {"count": 5001}}
    belief = {"kind": "correlated_table", "prior_mean": 0, "prior_sd": 1}
    agents = {name: {"belief": belief} for name in ("thompson", "kg")}
    scenario = {"steps": 3, "world": world, "agents": agents}
    assert len(eesim.start(scenario, "kg").info.actions) == 5001
    with pytest.raises(eesim.InputError, match="5,001 alternatives at once"):
        eesim.start(scenario, "thompson")


@pytest.mark.parametrize(
    ("scenario", "agent"),
    [("quickstart", "gp_evoi"), ("household", "recommended")],
)
def test_ten_years_of_one_minute_steps_are_allowed(scenario, agent):
    run = eesim.start(scenario, agent, overrides={"hours": 87_600, "step_minutes": 1})
    assert run.info.timing.steps == 87_600 * 60
