"""A fixed round of calls to a journalled agent, which can be taken up at any one of them."""

import math
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import eesim

START = datetime(2027, 3, 13, 12, tzinfo=UTC)
"""The clocks go forward 20 hours later."""
CALLS_PER_HOUR = 4


def open_scripted(journal=None, **options):
    eager = {"agents.recommended.policy.optimism": 0.01} | options.pop("overrides", {})
    return eesim.open_agent("home", "recommended", journal=journal, overrides=eager, **options)


def readings(hour, **changes):
    time = (START + timedelta(hours=hour)).astimezone(ZoneInfo("America/Chicago"))
    return {
        "time": time,
        "indoor_c": round(22 + 3 * math.sin(hour / 2), 1),
        "outdoor_c": round(5 + 5 * math.sin(hour / 4), 1),
        "home": time.hour not in (10, 11, 12),
        "awake": 7 <= time.hour < 23,
        "hvac_action": "heating" if hour % 3 else "idle",
    } | changes


def call(agent, number):
    """Each call leaves one record."""
    hour, part = divmod(number, CALLS_PER_HOUR)
    if part == 0:
        return agent.observe(**readings(hour))
    if part == 1:
        return agent.ask()
    if part == 3:
        return agent.act()
    waiting = agent.open_questions
    if waiting and hour % 4:
        return agent.tell(waiting[0].id, waiting[0].replies[hour % 3])
    return agent.override(indoor_c=26) if hour % 24 == 8 else agent.note("hour", hour)


def calls_in(journal):
    return [each for each in eesim.Journal.stream(journal, "agent") if each.type != "opened"]
