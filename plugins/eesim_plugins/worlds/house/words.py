"""The house's states, as a question would speak of them."""

import eesim

_DAYS = {0: "today", 1: "tomorrow", -1: "yesterday"}
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_SITUATION = ("hour", "day", "weekday", "outdoor_c")


def names(states: eesim.States, now: eesim.States) -> eesim.Names:
    """States that differ only indoors are named by that temperature alone."""
    present = [float(now[name]) for name in _SITUATION]
    situations = [_situation(each, present) for each in states.matrix(_SITUATION).tolist()]
    indoors = [_degrees(each) for each in states["indoor_c"].tolist()]
    if len(set(situations)) == 1:
        return eesim.Names(tuple(indoors), situations[0])
    return eesim.Names(tuple(f"{a} ({b})" for a, b in zip(indoors, situations, strict=True)))


def _situation(then: list[float], present: list[float]) -> str:
    if then == present:
        return "right now"
    hour, day, weekday, outdoor_c = then
    clock = "{:02d}:{:02d}".format(*divmod(min(round(60 * hour), 24 * 60 - 1), 60))
    ahead = round(day - present[1])
    date = f"on a {_WEEKDAYS[round(weekday) % 7]}, day {day:.0f} of the year,"
    if (weekday - present[2] - ahead) % 7 == 0:
        date = _DAYS.get(ahead, date)
    return f"at {clock} {date} with {_degrees(outdoor_c)} outdoors"


def _degrees(celsius: float) -> str:
    return f"{celsius:z.1f}".removesuffix(".0") + " °C"
