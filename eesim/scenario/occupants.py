"""Who shares a room, and what each of them starts from."""

import re
from dataclasses import replace

from eesim.concepts.description import FIRST_OCCUPANT
from eesim.scenario.draws import Draw
from eesim.scenario.keys import Key, Source
from eesim.scenario.settings import Settings
from eesim.scenario.values import convert, reads_as_missing
from eesim.simulation.options import PersonOptions

MOST_OCCUPANTS = 200
COUNT = ("user", "count")


def counted(settings: Settings) -> list[str]:
    """The people whom `user.count` draws."""
    count = settings.get(COUNT)
    if count is None:
        return []
    if type(count) is not int or not 0 <= count <= MOST_OCCUPANTS:
        problem = f"It must be a whole number from 0 to {MOST_OCCUPANTS}."
        raise settings.source(COUNT).error(COUNT, problem)
    return [FIRST_OCCUPANT, *(f"{FIRST_OCCUPANT}_{n}" for n in range(2, count + 1))][:count]


def check_newcomer(name: str, settings: Settings, source: Source) -> None:
    key = ("occupants", name)
    others = settings.names(("occupants",))
    if len(others) >= MOST_OCCUPANTS:
        raise source.error(key, f"A room has at most {MOST_OCCUPANTS} people.")
    if not re.fullmatch(r"\w[\w-]{0,63}", name):
        raise source.error(key, "A name has up to 64 letters, digits, underscores and hyphens.")
    if reads_as_missing(name):
        raise source.error(key, "pandas would read this name as a missing value. Rename it.")
    if (count := settings.get(COUNT)) is not None and re.fullmatch(
        rf"{FIRST_OCCUPANT}(_\d+)?", name
    ):
        raise source.error(key, f"There is no such occupant, as user.count is {count}.")
    for other in others:
        if other.casefold() == name.casefold():
            raise source.error(key, f"The name is used twice: there is '{other}' already.")


def put_in_order(settings: Settings) -> None:
    """The counted people, and then the others by name. Order breaks ties, so no file may set it."""
    for name in sorted(set(settings.names(("occupants",))) - set(counted(settings))):
        leaves = settings.under(("occupants", name))
        settings.remove(("occupants", name))
        for key, leaf in leaves.items():
            settings.put(key, leaf)


def copy_user(settings: Settings, name: str) -> None:
    """Each distribution gets the person's own key, and so their own draw."""
    originals = [("user", field) for field in PersonOptions.model_fields]
    for original in (*originals, ("world", "schedule")):
        own = ("occupants", name, original[1])
        settings.remove(own)
        for key, leaf in settings.under(original).items():
            value = convert(leaf.value, lambda draw: _moved(draw, name), lambda file: file)
            settings.put((*own, *key[2:]), replace(leaf, value=value, inherited=True))


def _moved(draw: Draw, name: str) -> Draw:
    key: Key = ("occupants", name, *draw.key[1:])
    return replace(draw, key=key)
