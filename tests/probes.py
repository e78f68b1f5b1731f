"""Plugins that let tests see inside a run, or that misbehave on purpose."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

import numpy as np
from threadpoolctl import threadpool_info

import eesim


class Diary(eesim.Observer):
    def setup(self, context):
        self.log = context.log

    def observe(self, event):
        self.log(event.name, 0 if event.state is None else event.state["outdoor_c"])


class Tally(eesim.Belief):
    """Logs each answer as it learns it, and likes 22 C as much as it has answers."""

    def setup(self, context):
        self.log, self.answers = context.log, []

    def expected(self, states):
        return -len(self.answers) * np.abs(states["indoor_c"] - 22)

    def update(self, answer, noise_sd):
        self.answers.append(answer)
        self.log("learned", answer.asked_h)
        self.log("assumed_sd", noise_sd)


class CategoryTally(Tally):
    learns_categories: ClassVar[bool] = True


class Warmer(eesim.Policy):
    """Asks about one degree more, whenever it may."""

    query_kind: str = "difference"

    def setup(self, context):
        self.log = context.log

    def ask(self, view):
        self.log("open", len(view.open_queries))
        warmer = view.state.replace(indoor_c=view.state["indoor_c"] + 1)
        both = eesim.States.stack([warmer, view.state])
        return eesim.Proposal(eesim.Query(self.query_kind, both, [1, -1]))


class Sign(eesim.QueryKind):
    margin: float = 0.0

    def cuts(self):
        return (self.margin,)


class Listed(eesim.Delay):
    hours: list[float]

    def __call__(self, query, past):
        return self.hours[len(past.asked_h) % len(self.hours)]


class ByClock(eesim.Cost, eesim.Response):
    """As a cost or as a noise: the run's hour."""

    def __call__(self, query, past):
        return past.now["time_h"]


class ClockCost(ByClock):
    family: ClassVar[str] = "cost"


class ClockNoise(ByClock):
    family: ClassVar[str] = "response"


class Cycle(eesim.Controller):
    actions: list[str]

    def act(self, view):
        return self.actions[view.step % len(self.actions)]


class Ramp(eesim.Weather):
    """Half-hourly, rising by a tenth of a degree each time; it jumps after a given hour."""

    jump_after_h: float = 1e9

    def series(self):
        hours = np.arange(400) / 2
        times = np.datetime64("2018-03-05") + (hours * 60).astype("timedelta64[m]")
        return eesim.Series(times, 5 + hours / 5 + 15 * (hours > self.jump_after_h))


class Peak(eesim.Price):
    """Dear from some hour of the day."""

    published: bool = True
    from_h: float = 6.0

    def __call__(self, times):
        return np.where(eesim.calendar(times)["hour"] >= self.from_h, 2.0, 0.05)

    def foreseen(self, now, times):
        return self(times) if self.published else super().foreseen(now, times)


class TwoArgumentError(Exception):
    def __init__(self, what, where):
        super().__init__(f"{what} in {where}")


def misbehave(how, good):
    match how:
        case "nan":
            return good * np.nan
        case "shape":
            return np.zeros(7)
        case "none":
            return None
        case "raise":
            raise TwoArgumentError("trouble", "paradise")
        case "exit":
            sys.exit(3)
        case "die":
            os._exit(3)
        case "interrupt":
            raise KeyboardInterrupt
        case "loop":
            while True:
                with suppress(Exception):
                    sum(range(1000))
        case "sleep":
            time.sleep(1e6)
        case "compiled":
            sum(range(10**15))
    return good


class Faulty(eesim.Component):
    how: str


class FaultyUtility(Faulty, eesim.Utility):
    def __call__(self, states):
        return misbehave(self.how, states["indoor_c"])


class FaultyCost(Faulty, eesim.Cost):
    def __call__(self, query, past):
        return misbehave(self.how, 1.0)


class FaultyResponse(Faulty, eesim.Response):
    def __call__(self, query, past):
        return misbehave(self.how, 1.0)


class FaultyDelay(Faulty, eesim.Delay):
    def __call__(self, query, past):
        return misbehave(self.how, 1.0)


class FaultyPrice(Faulty, eesim.Price):
    def __call__(self, times):
        return misbehave(self.how, 1.0)


class FaultyWeather(Faulty, eesim.Weather):
    def series(self):
        values = misbehave(self.how, np.ones(2))
        return eesim.Series(["2018-01-01", "2018-07-01"], values, repeats=True)


class FaultyForecast(Faulty, eesim.Forecast):
    def fit(self, weather):
        pass

    def __call__(self, times, outdoor_c, hours):
        return misbehave(self.how, outdoor_c), 1.0


class FaultyBelief(Faulty, eesim.Belief):
    def expected(self, states):
        return misbehave(self.how, states["indoor_c"])

    def update(self, answer, noise_sd):
        pass


class FaultyPolicy(Faulty, eesim.Policy):
    def ask(self, view):
        state = view.state.replace(indoor_c=misbehave(self.how, 20.0))
        return eesim.Proposal(eesim.Query.value(state))


class FaultyController(Faulty, eesim.Controller):
    chance: float = 1.0

    def setup(self, context):
        self.faulty = context.rng.random() < self.chance

    def act(self, view):
        return "off" if not self.faulty else misbehave(self.how, 1.0)


class Threads(eesim.Controller):
    def setup(self, context):
        self.log = context.log

    def act(self, view):
        print("a plugin's chatter")
        self.log("threads", max(pool["num_threads"] for pool in threadpool_info()))
        self.log("process", os.getpid())
        return "off"


class Held(eesim.Controller):
    """Waits for as long as a file called `hold` exists. The first to wait says who it is."""

    folder: str = "."

    def act(self, view):
        hold, holding = Path(self.folder, "hold"), Path(self.folder, "holding")
        while hold.exists():
            with suppress(FileExistsError), holding.open("x") as file:
                file.write(str(os.getpid()))
            time.sleep(0.05)
        return "off"


class Mornings(eesim.Schedule):
    until_h: float = 12.0

    def __call__(self, times):
        return eesim.States(home=eesim.calendar(times)["hour"] < self.until_h, awake=True)


class Corridor(eesim.World):
    """A world with nothing of the house in it: a position, and a step to the right."""

    schedule: eesim.Schedule = Mornings(until_h=2)

    def describe(self, timing):
        columns = (eesim.Column("home", "bool", "The person is in."),)
        features = (eesim.Feature("x", scale=10),)
        return eesim.WorldInfo(timing, features, ("stay", "right"), step_columns=columns)

    def setup(self, context):
        self.x = 0

    def state(self):
        return eesim.States(x=self.x)

    def lookahead(self):
        return OneMove(self.x)

    def act(self, action):
        self.x += action == "right"

    def settle(self, step, utility):
        home = bool(self.schedule(np.array([step.index], "datetime64[h]"))["home"][0])
        return eesim.Outcome(
            float(utility(step.state)), 0.1 * (step.action == "right"), {"home": home}
        )


class BlindCorridor(Corridor):
    lookahead = eesim.World.lookahead


class OneMove(eesim.Lookahead):
    def __init__(self, x):
        self.x = x

    @property
    def states(self):
        return eesim.States(x=[self.x, self.x + 1])

    def over(self, hours):
        return self

    def action_values(self, rewards):
        return (rewards.T - [0, 0.1]).T

    def best_plan(self, rewards):
        return eesim.Plan(eesim.best_action(self.action_values(rewards)), np.array(0))

    def value_of(self, plan, rewards):
        return self.action_values(rewards)[plan.first]

    def sample_next(self, action, rng):
        return self.states.take(action)


class NearThree(eesim.Utility):
    def __call__(self, states):
        return -np.abs(states["x"] - 3)


@eesim.hookimpl
def eesim_worlds():
    return {"corridor": Corridor, "blind_corridor": BlindCorridor}


@eesim.hookimpl
def eesim_schedules():
    return {"mornings": Mornings}


@eesim.hookimpl
def eesim_observers():
    return {"diary": Diary}


@eesim.hookimpl
def eesim_query_kinds():
    return {"sign": Sign}


@eesim.hookimpl
def eesim_beliefs():
    return {"tally": Tally, "category_tally": CategoryTally, "faulty": FaultyBelief}


@eesim.hookimpl
def eesim_policies():
    return {"warmer": Warmer, "faulty": FaultyPolicy}


@eesim.hookimpl
def eesim_controllers():
    return {"cycle": Cycle, "faulty": FaultyController, "threads": Threads, "held": Held}


@eesim.hookimpl
def eesim_utilities():
    return {"faulty": FaultyUtility, "near_three": NearThree}


@eesim.hookimpl
def eesim_costs():
    return {"by_clock": ClockCost, "faulty": FaultyCost}


@eesim.hookimpl
def eesim_responses():
    return {"by_clock": ClockNoise, "faulty": FaultyResponse}


@eesim.hookimpl
def eesim_delays():
    return {"listed": Listed, "faulty": FaultyDelay}


@eesim.hookimpl
def eesim_weather():
    return {"ramp": Ramp, "faulty": FaultyWeather}


@eesim.hookimpl
def eesim_forecasts():
    return {"faulty": FaultyForecast}


@eesim.hookimpl
def eesim_prices():
    return {"peak": Peak, "faulty": FaultyPrice}


@eesim.hookimpl
def eesim_presets():
    return {"asker": {"belief": "tally", "policy": "warmer"}}
