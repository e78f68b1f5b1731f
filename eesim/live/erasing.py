"""Removing one person from a journal."""

from contextlib import closing
from pathlib import Path

from eesim.errors import InputError, suggest
from eesim.journal import Journal, JournalRecord
from eesim.live import records
from eesim.live.snapshots import snapshot_files

_WHEREABOUTS = ("home", "awake")


def erase(path: Path, person: str) -> int:
    """Gives the number of their records. The agent learns again from the rest when next opened."""
    if not path.is_file():
        raise InputError(f"There is no journal {path}.")
    with closing(Journal(path, records.KIND, private=True)) as journal:
        worlds = [record.data["world"] for _, record in journal.numbered("opened")]
        everyone = {name: None for world in worlds for name in world["occupants"]}
        if person not in everyone:
            raise InputError(f"{path} has no occupant '{person}'. {suggest(person, everyone)}")
        last_id = max((record.data["id"] for _, record in journal.numbered("asked")), default=0)

        def rewritten(record: JournalRecord) -> JournalRecord | None:
            if record.type == "opened":
                return _opened_without(record, person, last_id)
            kept = records.without(record, [person])
            if kept and "readings" in kept.data and not worlds[0]["shared_room"]:
                readings = kept.data["readings"]
                readings.update({name: True for name in _WHEREABOUTS if name in readings})
            return kept

        before = len(journal)
        for file in snapshot_files(journal.path):
            file.unlink(missing_ok=True)
        return before - journal.rewrite(rewritten)


def _opened_without(record: JournalRecord, person: str, last_id: int) -> JournalRecord:
    """The settings name them. No id is used again, since an old notification may still hold it."""
    world = dict(record.data["world"])
    if world["shared_room"]:
        world["occupants"] = [name for name in world["occupants"] if name != person]
        world["occupant"] = next(iter(world["occupants"]), "")
    changes = {"identity": "", "settings": "", "last_id": last_id, "world": world}
    return JournalRecord("opened", {**record.data, **changes})
