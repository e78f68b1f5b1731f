"""The house's features and trace columns, and how they are shown."""

from collections.abc import Iterable
from typing import Any

from eesim import Column, Display, Feature, States, Timing

_FEATURES = (
    Feature("hour", scale=24, period=24, low=0, high=24),
    Feature("day", scale=365, period=365, low=1, high=366),
    Feature("weekday", period=7, low=0, high=6),
    Feature("outdoor_c", scale=40, unit="°C", label="outdoor", low=-100, high=100),
    Feature("indoor_c", scale=40, unit="°C", label="indoor"),
)
SCHEDULE_FEATURES = (Feature("home", low=0, high=1), Feature("awake", low=0, high=1))
SCHEDULE_COLUMNS = (
    Column("home", "bool", "The user is at home at the step's start. Only with a schedule."),
    Column("awake", "bool", "They are awake then. Only with a schedule."),
)
STEP_COLUMNS = (
    Column("time", "time", "The local clock at the step's start."),
    Column("time_utc", "utc_time", "The same in UTC. Null if the zone is unknown."),
    Column("context", "int", "The position in `world.contexts`, from 0."),
    Column("indoor_c", "float", "At the step's start.", "°C", label="indoor"),
    Column("outdoor_c", "float", "At the step's start.", "°C", label="outdoor"),
    Column(
        "ideal_c",
        "float",
        "The indoor temperature that the user would then like best, to 0.1 K. Null if it is "
        "beyond the planning grid, or they do not care. In a shared room, it is the one that the "
        "objective likes best.",
        "°C",
        label="ideal",
    ),
    Column("price_per_kwh", "float", "At the step's start.", "money/kWh", label="price"),
    Column(
        "heat_kw", "float", "Mean heat delivered; negative when cooling.", "kW", label="net heating"
    ),
    Column("energy_kwh", "float", "Electricity used.", "kWh", label="energy"),
)
SETPOINT_COLUMNS = (
    Column("heat_to_c", "float", "The heating setpoint. Null under a rate.", "°C", label="heat to"),
    Column("cool_to_c", "float", "The cooling setpoint. Null under a rate.", "°C", label="cool to"),
)
FURTHER_FEATURES = {
    "humidity_pct": Feature("humidity_pct", unit="%", label="humidity", low=0, high=100),
    "radiant_c": Feature("radiant_c", unit="°C", label="radiant"),
}
FURTHER_COLUMNS = {
    "humidity_pct": Column(
        "humidity_pct",
        "float",
        "Relative, indoors. Only if the building has it.",
        "%",
        label="humidity",
    ),
    "radiant_c": Column(
        "radiant_c",
        "float",
        "The mean radiant temperature. Only if the building has it.",
        "°C",
        label="radiant",
    ),
}
RUN_COLUMNS = (
    Column("start_time", "time", "The local clock at the run's start."),
    Column(
        "comfort",
        "float",
        "The sum of everyone's own utilities, whatever the objective.",
        "money",
        "higher",
    ),
    Column(
        "energy_kwh", "float", "Electricity used.", "kWh", "lower", "energy", never_negative=True
    ),
    Column(
        "discomfort_kh",
        "float",
        "Degree-hours outside what the person accepts while at home, by each step's start.",
        "K h",
        "lower",
        "discomfort",
        never_negative=True,
    ),
    Column(
        "peak_kw",
        "float",
        "The highest mean electric power of a step.",
        "kW",
        "lower",
        "peak power",
        never_negative=True,
    ),
    Column(
        "hours_off_grid",
        "float",
        "Time in steps that began beyond the planning grid.",
        "h",
        label="beyond the grid",
        never_negative=True,
    ),
)
DISPLAY = Display(
    labels={"action_cost": "bill"},
    context="context",
    timeline=(("outdoor_c", "indoor_c", "ideal_c"), ("price_per_kwh",), ("heat_kw",)),
    naming=("hour", "outdoor_c", "indoor_c"),
    probe_axis="indoor_c",
)


def state(
    time_h: float,
    calendar: tuple[float, int, int],
    outdoor_c: float,
    indoor_c: float,
    whereabouts: tuple[float, float] | None,
    further: Iterable[tuple[str, float]] = (),
) -> States:
    """`calendar` has the hour, day and weekday, and `whereabouts` has `home` and `awake`."""
    features = {
        "time_h": time_h,
        "hour": calendar[0],
        "day": calendar[1],
        "weekday": calendar[2],
        "outdoor_c": outdoor_c,
        "indoor_c": indoor_c,
    }
    if whereabouts is not None:
        features["home"], features["awake"] = whereabouts
    features.update(further)
    return States(features)


def at_indoor(states: States, indoor_c: Any) -> States:
    """At other indoor temperatures. The surfaces stay as far from the air as they are."""
    if "radiant_c" not in states:
        return states.replace(indoor_c=indoor_c)
    read = states.__getitem__ if states.shape else states.number
    radiant_c = indoor_c + (read("radiant_c") - read("indoor_c"))
    return states.replace(indoor_c=indoor_c, radiant_c=radiant_c)


def features(timing: Timing) -> tuple[Feature, ...]:
    return Feature("time_h", unit="h", low=0, high=timing.hours), *_FEATURES
