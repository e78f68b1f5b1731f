"""What runs share changes no result, and no plugin is passed over."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import eesim
from eesim.studies.code import _imported
from eesim.studies.execution import Executor
from eesim.studies.task_queue import TaskQueue
from eesim_plugins.general.sharing import Keyed, shared_draw
from eesim_plugins.house.people.utilities import Hyperbola
from eesim_plugins.house.prices import time_of_use

CHANGES = {
    "usual": {},
    "years": {"world.weather.years": 1},
    "zone": {"world.timezone": "America/Denver"},
    "start": {"world.start": {"months": [7]}},
    "longer": {"hours": 5},
    "routine": {"world.schedule.weekday.wake_h": 1, "world.schedule.weekend.wake_h": 1},
    "tariff": {"world.price.periods": [{"hours": [0, 12], "per_kwh": 0.9}]},
    "house": {"world.capacity_kw": 3},
    "range": {"agents.recommended.belief.population.ranges.preferred_c": [25, 27]},
    "doubts": {"agents.recommended.belief.doubts.stranger": 0.9},
}
STUDY = {"extends": "household", "hours": 3, "replications": 1, "variants": CHANGES}


def test_runs_that_share_equal_those_that_work_everything_out_in_another_order(monkeypatch):
    shared = eesim.run(STUDY, out="shared", jobs=1, agents=["no_questions", "recommended"])
    # With no draw found again, every run has a new Series, and nothing that is kept with one.
    keyed = Keyed.__init__
    monkeypatch.setattr(Keyed, "__init__", lambda self, key, value: keyed(self, object(), value))
    monkeypatch.setattr(time_of_use, "_timetable", time_of_use._timetable.__wrapped__)
    build = Executor._parts
    monkeypatch.setattr(Executor, "_parts", lambda executor, job, *_: build(executor, job))
    backwards = STUDY | {"variants": dict(reversed(CHANGES.items()))}
    alone = eesim.run(backwards, out="alone", jobs=1, agents=["recommended", "no_questions"])
    order = ["run_id", "step"]
    steps = [each.steps().sort_values(order, ignore_index=True) for each in (shared, alone)]
    pd.testing.assert_frame_equal(*steps, check_exact=True, check_categorical=False)
    assert len(steps[0]) == 2 * (3 * 9 + 5)


def test_a_shared_draw_leaves_the_generator_where_the_draw_would():
    draw = shared_draw(lambda rng, count: rng.random(count).tolist())
    wanted = np.random.default_rng(1).random(4).tolist()
    for count in (3, 3, 2):
        rng = np.random.default_rng(1)
        assert [*draw(rng, count), rng.random()] == wanted[: count + 1]


class Whimsical(Hyperbola):
    def setup(self, context):
        self.preferred_c = context.rng.uniform(10, 30)


def test_a_population_of_a_plugins_people_is_set_up_in_every_run():
    people = {"agents.no_questions.belief.population": {"utility": Whimsical}}
    state = eesim.States(indoor_c=20.0, outdoor_c=20.0, hour=12.0, time_h=0.0)
    runs = [
        eesim.start("household", "no_questions", replication=n, overrides=people) for n in (0, 1)
    ]
    assert len({float(run.view.expected(state)) for run in runs}) == 2


def test_a_worker_keeps_to_its_replication_until_none_is_left():
    variant = SimpleNamespace(name="default")
    jobs = [SimpleNamespace(replication=n // 3, variant=variant) for n in range(9)]
    queue = TaskQueue(SimpleNamespace(position=n, job=job) for n, job in enumerate(jobs))
    assert [queue.next_for(worker).position for worker in "ababababa"] == [
        0,
        3,
        1,
        4,
        2,
        5,
        6,
        7,
        8,
    ]
    assert queue.next_for("a") is queue.next_for("b") is None


def test_one_run_is_checked_for_its_own_draws():
    drawn = {"world.contexts": [{"hours": {"uniform": [1, 9]}}], "replications": 8, "seed": 2}
    runs = eesim.run("quickstart", jobs=1, agents=["idle"], overrides=drawn | {"hours": 1}).runs
    first_h, *later_h = runs["world_contexts_0_hours"]
    assert min(later_h) < first_h < max(later_h)
    long = drawn | {"hours": first_h}
    eesim.start("quickstart", "idle", replication=1 + np.argmax(later_h), overrides=long)
    with pytest.raises(eesim.InputError, match="The contexts last"):
        eesim.start("quickstart", "idle", replication=1 + np.argmin(later_h), overrides=long)


def test_imports_are_found_in_every_kind_of_block():
    source = b"""
class A:
    async def f(self):
        with x:
            import a
try:
    import b.c
except E:
    from d import e
else:
    import f
finally:
    import g
match x:
    case 1:
        for y in z:
            pass
        else:
            import h
"""
    assert _imported(source) == set("abdfgh")
