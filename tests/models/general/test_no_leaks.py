"""An agent's choices depend on the person only through what the person says and does."""

import pytest

import eesim

REPLAYER = """
import eesim

class Recorded(eesim.Response):
    answers: list[float]

    def setup(self, context):
        self.left = iter(self.answers)

    def __call__(self, query, past):
        return 0.3

    def perceive(self, query, truth, noise_sd, rng):
        return next(self.left, 0.0)

class Scripted(eesim.Override):
    turns: list[tuple[float, float]]

    def __call__(self, past, utility):
        setpoint_c = dict(self.turns).get(past.time_h)
        return setpoint_c and eesim.Hold(past.now.replace(indoor_c=setpoint_c), 3, 0.5)

@eesim.hookimpl
def eesim_responses(): return {"recorded": Recorded}

@eesim.hookimpl
def eesim_overrides(): return {"scripted": Scripted}
"""
SETTING = {
    "hours": 40,
    "world.start": "2018-01-13T08:00:00",
    "world.indoor_c": 14,
    "user.cost": {"kind": "constant", "per_query": 0.2},
    "replications": 1,
    "user.utility.preferred_c": 26,
    "user.override.patience_h": 0,
    "user.override.tolerance": 0.2,
    "user.response": {"kind": "constant", "noise_sd": 0.3},
    "agents.recommended.policy": {"tolerance": 0.2, "optimism": 0.1},  # what it is told, in both
}
OTHER = {"user.utility": {"kind": "bell", "preferred_c": 17}}


def choices(books):
    queries = [(q.asked_h, q.query, q.evoi, q.status, q.answered_h) for q in books.queries]
    return queries, [step.action for step in books.steps]


@pytest.mark.parametrize(
    "agent", ["recommended", "overrides_only", "gp_evoi", "no_questions", "omni"]
)
def test_only_the_oracle_notices_another_utility_behind_the_same_answers(write, agent):
    def play(overrides):
        kept = {k: v for k, v in SETTING.items() if not k.startswith(tuple(overrides))}
        return eesim.start("household", agent, overrides=kept | overrides, plugins=[plugin]).play()

    plugin = write("replayer.py", REPLAYER)
    first = play({})
    leaks = agent == "omni"
    answered = [q for q in first.queries if q.requested and q.status == "answered"]
    turns = [[q.asked_h, q.query.states["indoor_c"][0]] for q in first.queries if not q.requested]
    answers = [q.answer for q in sorted(answered, key=lambda q: q.answered_h)]
    assert turns
    assert bool(answers) == (agent in ("recommended", "gp_evoi"))
    script = {
        "user.response": {"kind": "recorded", "answers": answers},
        "user.override": {"kind": "scripted", "turns": turns},
    }
    again = play(OTHER | script)
    assert again.total_reward != pytest.approx(first.total_reward)
    assert (choices(again) != choices(first)) == leaks
    if leaks:  # and it is the utility that makes the difference, not the replaying
        assert choices(play(script)) == choices(first)
