"""eesim.testing: every bundled part passes, and a part with each kind of fault fails."""

import functools
import pickle
import random
import runpy
import time
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import eesim
from eesim.registry.registry import Registry
from eesim.testing import ConformanceError, check
from eesim_plugins.alternatives.choice import Choice, ChoiceModel
from eesim_plugins.alternatives.world import Alternatives
from eesim_plugins.general.beliefs.gp import GaussianProcess
from samples import EXAMPLES, PLAIN, epw_text

BUNDLED = [
    (family, name, entry.value)
    for family, entries in Registry().families.items()
    for name, entry in entries.items()
    if family != "preset" and entry.plugin.bundled
]
HOUSE = {"scenario": PLAIN, "overrides": {"hours": 7, "world.indoor_c": {"uniform": [8, 14]}}}
CHOICE = {"steps": 7, "world": {"kind": "alternatives", "generator": {"count": 9, "features": 2}}}
REAL = {"world.outcomes": "real", "user.response.noise_sd": 0.3}
OPTIONS = {
    ("weather", "constant"): {"outdoor_c": 5},
    ("weather", "file"): {"path": "w.epw"},
    ("price", "file"): {"path": "p.csv"},
    ("controller", "monthly_planner"): {"budget_per_month": 40},
    ("controller", "constrained_planner"): {"budget": 1},
    ("belief", "forest"): {"trees": 2},
    ("belief", "lookup_table"): {"prior_mean": 0, "prior_sd": 1},
    ("belief", "correlated_table"): {"prior_mean": 0, "prior_sd": 1},
}


def setting(family, name, cls):
    """Where a bundled part is at home."""
    if "tabular" in cls.needs or name == "cheapest":
        agent = "optimal" if name == "optimal" else "myopic"
        return {"scenario": "detour", "agent": agent, "overrides": {"steps": 7}}
    if name == "tabular":
        return {"scenario": "assistant"}
    if name in ("lookup_table", "correlated_table"):
        return {"scenario": CHOICE, "overrides": REAL}
    if "alternatives" in cls.needs or name in ("alternatives", "trial"):
        return {"scenario": CHOICE, "agent": "kg"}
    if name == "file":
        return {"scenario": PLAIN, "overrides": {"world.start": "2017-01-01T05:00"}}
    return HOUSE if family in ("belief", "policy", "controller", "query kind") else {}


@pytest.mark.parametrize(
    ("family", "name", "cls"), BUNDLED, ids=[f"{f} {n}" for f, n, _ in BUNDLED]
)
def test_every_bundled_part_passes(family, name, cls, write):
    write("w.epw", epw_text(range(60)))
    times = pd.date_range("2017-01-01", periods=60, freq="h")
    write("p.csv", pd.DataFrame({"time": times, "price_per_kwh": 0.1}).to_csv(index=False))
    options = OPTIONS.get((family, name))
    check(cls(**options) if options else cls, **setting(family, name, cls))


def test_the_manuals_parts_pass():
    found = runpy.run_path(str(EXAMPLES / "mine.py"))
    for name in ("Tent", "NotAtNight", "PeakGrid", "Timer", "HeatBelow"):
        check(found[name], **HOUSE)


class Crashes(eesim.Controller):
    def act(self, view):
        return "heat_33"


class UsesIf(eesim.Utility):
    def __call__(self, states):
        return 1.0 if states["indoor_c"] > 20 else 0.0


class SumsTheBatch(eesim.Cost):
    def __call__(self, query, past):
        return np.abs((query.states["indoor_c"] * query.weights).sum()) / 100


class ReadsTheFirstTime(eesim.Price):
    def __call__(self, times):
        return eesim.calendar(times)["hour"][0] / 100


class FlattensTheGrid(eesim.Belief):
    def expected(self, states):
        return np.reshape(states["indoor_c"].ravel() - states["outdoor_c"].ravel(), states.shape)

    def update(self, answer, noise_sd):
        pass


class FirstTableOnly(Choice):
    def action_values(self, rewards):
        return rewards if rewards.ndim == 1 else rewards[:, [0] * rewards.shape[1]]


class MisvaluesBatches(Alternatives):
    def agent_model(self, dynamics, planner):
        return ChoiceModel(FirstTableOnly(*list(vars(self._choice).values())[:4]))


class GlobalDice(eesim.Delay):
    def __call__(self, query, past):
        return random.random()


class ReadsTheClock(eesim.Policy):
    def ask(self, view):
        return eesim.Proposal(eesim.Query.value(view.state), evoi=time.perf_counter())


class CountsCalls(eesim.Cost):
    def setup(self, context):
        self.calls = 0

    def __call__(self, query, past):
        self.calls += 1
        return 0.01 * self.calls


class DrawsItsNoise(eesim.Response):
    def setup(self, context):
        self.rng = context.rng

    def __call__(self, query, past):
        return self.rng.random()


class Mean(eesim.Belief):
    def expected(self, states):
        return sum(self.heard) / (1 + len(self.heard))

    def update(self, answer, noise_sd):
        self.heard.append(answer.value)


class KeepsAnswersOnItsClass(Mean):
    heard: ClassVar[list] = []


class EmptiesThemInSetup(Mean):
    heard: ClassVar[list] = []

    def setup(self, context):
        self.heard.clear()


FIRST = {}


class CachesTheFirstDraw(eesim.Utility):
    def setup(self, context):
        self.peak_c = FIRST.setdefault("peak", context.rng.uniform(15, 25))

    def __call__(self, states):
        return -np.abs(states["indoor_c"] - self.peak_c)


class HasAListAsDefault(eesim.Controller):
    def act(self, view, taken=[]):  # noqa: B006
        taken.append(1)
        return "off" if len(taken) < 9 else "heat_20"


class PreviewsWithoutNoise(GaussianProcess):
    def preview(self, what_if):
        return super().preview(eesim.WhatIf(**vars(what_if) | {"noise_sd": 1e-3}))


class PreviewsByLearning(GaussianProcess):
    def preview(self, what_if):
        preview = super().preview(what_if)
        self.update(eesim.Answer(what_if.query, 5.0), what_if.noise_sd)
        return preview


class ImaginesNothing(GaussianProcess):
    def supposing(self, answer, noise_sd):
        return self


class Particles(eesim.Belief):
    """Sound, though its update resamples and its preview does not."""

    def setup(self, context):
        self.rng, self.peaks = context.rng, context.rng.uniform(15, 27, 2000)

    def expected(self, states):
        return self.tents(states).mean(axis=-1)

    def update(self, answer, noise_sd):
        chances = self.chances(answer.query, answer.value, noise_sd)
        self.peaks = self.rng.choice(self.peaks, 2000, p=chances) + self.rng.normal(0, 0.02, 2000)

    def preview(self, what_if):
        truths = what_if.query.weights @ self.tents(what_if.query.states)
        answers = what_if.rng.choice(truths, 2)
        after = np.transpose([self.chances(what_if.query, a, what_if.noise_sd) for a in answers])
        return eesim.Preview(answers, np.full(2, 0.5), self.tents(what_if.states) @ after)

    def tents(self, states):
        return -np.abs(states["indoor_c"][..., None] - self.peaks)

    def chances(self, query, value, noise_sd):
        misses = value - query.weights @ self.tents(query.states)
        return softmax(-0.5 * misses**2 / (noise_sd**2 + 0.25))


class ForeseesNoChange(Particles):
    def preview(self, what_if):
        real = super().preview(what_if)
        return eesim.Preview(
            real.answers, real.probabilities, self.expected(what_if.states)[..., None]
        )


class DrawsTransposed(GaussianProcess):
    def draw_utilities(self, states, count, rng):
        return super().draw_utilities(states, count, rng).T


class InventsAnswers(eesim.Policy):
    def ask(self, view):
        view.belief.update(eesim.Answer(eesim.Query.value(view.state), view.step % 2), 0.1)


@pytest.mark.parametrize(
    ("part", "failed", "told"),
    [
        (Crashes, "runs", "chose the action 'heat_33'"),
        (UsesIf, "runs", "np.where"),
        (SumsTheBatch, "shapes", "axis=-1"),
        (ReadsTheFirstTime, "shapes", "ReadsTheFirstTime.__call__ gives a batch other results"),
        (FlattensTheGrid, "shapes", "the planner's grid"),
        (MisvaluesBatches, "shapes", "a batch of reward tables"),
        (GlobalDice, "repeats", "context.rng"),
        (ReadsTheClock, "repeats", "read no clock"),
        (CountsCalls, "pure", "past.asked_h"),
        (DrawsItsNoise, "pure", "draw no random number"),
        (KeepsAnswersOnItsClass, "isolated", "changed KeepsAnswersOnItsClass.heard"),
        (EmptiesThemInSetup, "isolated", "changed EmptiesThemInSetup.heard"),
        (CachesTheFirstDraw, "isolated", "changed FIRST"),
        (HasAListAsDefault, "isolated", "a default argument of act"),
        (PreviewsWithoutNoise, "previews", "preview and update disagree"),
        (PreviewsByLearning, "previews", "preview changed the belief"),
        (ImaginesNothing, "previews", "supposing and update disagree"),
        (ForeseesNoChange, "previews", "preview and update disagree"),
        (DrawsTransposed, "shapes", r"\(count, states\)"),
        (InventsAnswers, "pure", "view.supposing"),
    ],
)
def test_a_broken_part_fails_the_check_for_its_fault(part, failed, told):
    with pytest.raises(ConformanceError, match=f"'{failed}'.*{told}") as caught:
        check(part, **({"scenario": CHOICE} if part is MisvaluesBatches else HOUSE))
    assert pickle.loads(pickle.dumps(caught.value)).check == failed
    assert not FIRST


@functools.cache
def peak_for(seed):
    return np.random.default_rng(seed).uniform(15, 25)


class CachesSoundly(eesim.Utility):
    def setup(self, context):
        seed = int(context.rng.integers(1000))
        self.peak_c = FIRST.setdefault(seed, peak_for(seed))

    def __call__(self, states):
        return -np.abs(states["indoor_c"] - self.peak_c)


@pytest.mark.parametrize("part", [CachesSoundly, Particles])
def test_a_sound_cache_or_a_random_update_is_no_fault(part):
    assert check(part, **HOUSE) is None


def test_a_part_that_needs_another_world_says_what_to_pass():
    with pytest.raises(eesim.InputError, match=r"needs 'alternatives'.*pass a scenario"):
        check(Registry().find("belief", "full_adf").value)
