"""The house's states, as a question would speak of them."""

import eesim

_DAYS = {0: "today", 1: "tomorrow", -1: "yesterday"}
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_CLOCKS_MAY_DIFFER_H = 1.5
"""Summer time puts the local clock an hour out from the run's."""
_INDOORS = {"indoor_c", "humidity_pct", "radiant_c"}
_NOTICED_K = 0.05

_State = dict[str, float]


def names(states: eesim.States, now: eesim.States) -> eesim.Names:
    """States that differ only indoors are named by that temperature alone."""
    present = {name: float(now[name]) for name in now.names}
    rows = (dict(zip(now.names, row, strict=True)) for row in states.matrix(now.names).tolist())
    situations = [_situation(each, present) + _feel(each, present) for each in rows]
    indoors = [_degrees(each) for each in states["indoor_c"].tolist()]
    if len(set(situations)) == 1:
        return eesim.Names(tuple(indoors), situations[0])
    return eesim.Names(tuple(f"{a} ({b})" for a, b in zip(indoors, situations, strict=True)))


def _situation(then: _State, present: _State) -> str:
    if all(then[name] == present[name] for name in then.keys() - _INDOORS):
        return "right now"
    doing = "" if then.get("awake", 1) else " while asleep"
    doing = doing if then.get("home", 1) else " while away"
    return f"{_moment(then, present)}{doing}, with {_degrees(then['outdoor_c'])} outdoors"


def _feel(then: _State, present: _State) -> str:
    """The humidity and the surfaces, if they are not as now, or moved along with the air."""
    words = ""
    if round(then.get("humidity_pct", 0)) != round(present.get("humidity_pct", 0)):
        words += f", at {then['humidity_pct']:.0f}% humidity"
    if "radiant_c" in then:
        moved_k = then["radiant_c"] - present["radiant_c"]
        air_moved_k = then["indoor_c"] - present["indoor_c"]
        if min(abs(moved_k), abs(moved_k - air_moved_k)) > _NOTICED_K:
            words += f", with the walls at {_degrees(then['radiant_c'])}"
    return words


def _moment(then: _State, present: _State) -> str:
    clock = "{:02d}:{:02d}".format(*divmod(min(round(60 * then["hour"]), 24 * 60 - 1), 60))
    days = round(then["day"] - present["day"])
    date = f"on a {_WEEKDAYS[round(then['weekday']) % 7]}, day {then['day']:.0f} of the year"
    if (then["weekday"] - present["weekday"] - days) % 7 == 0:
        date = _DAYS.get(days, date)
    lived_h = then["time_h"] - present["time_h"]
    clock_h = then["hour"] - present["hour"]
    if lived_h and abs(lived_h - 24 * days - clock_h) > _CLOCKS_MAY_DIFFER_H:
        date += f", at hour {then['time_h']:g} of the run"
    return f"at {clock} {date}"


def _degrees(celsius: float) -> str:
    return f"{celsius:z.1f}".removesuffix(".0") + " °C"
