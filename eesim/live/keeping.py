"""Keeping a session in a journal, and bringing it back from one."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict

from eesim.errors import InputError
from eesim.journal import Journal, JournalRecord
from eesim.live import records
from eesim.live.origin import Origin
from eesim.live.session import Session
from eesim.live.snapshots import load_snapshot, save_snapshot

_RECORDS_PER_SNAPSHOT = 300


class Keeper:
    def __init__(
        self, path: str | os.PathLike[str], origin: Origin, fresh: Callable[[], Session]
    ) -> None:
        self.journal = Journal(path, records.KIND, private=True)
        self._origin = origin
        self._fresh = fresh
        self._saved_at = 0

    def restore(self) -> Session:
        """As it was after the journal's last record."""
        self.journal.require_open()
        self.journal.recount()
        found = load_snapshot(self.journal, self._origin.identity)
        if found is None:
            return self._from_the_start()
        session, self._saved_at = found
        later = list(self.journal.each(self._saved_at + 1))
        if any(record.type == "opened" for record in later):  # another agent has had it since
            return self._from_the_start()
        _replay(session, ((record, True) for record in later))
        return session

    def commit(self, made: Sequence[JournalRecord]) -> None:
        if made:
            self.journal.append(made)

    def save(self, session: Session, only_if_due: bool = False) -> None:
        if len(self.journal) - self._saved_at >= (_RECORDS_PER_SNAPSHOT if only_if_due else 1):
            save_snapshot(self.journal, self._origin.identity, session)
            self._saved_at = len(self.journal)

    def _from_the_start(self) -> Session:
        """What another agent or version decided is only learned from."""
        session = self._fresh()
        world = session.agent.world
        openings = list(self.journal.numbered("opened"))
        gone = set()
        for _, opening in openings:
            earlier = opening.data["world"]
            if earlier["shared_room"] != world.shared_room:
                had = "named occupants" if earlier["shared_room"] else "one unnamed person"
                raise InputError(
                    f"{self.journal.name} is the journal of {had}, and this scenario is not like "
                    "that. Use the scenario that it was made with, or another journal."
                )
            gone |= set(earlier["occupants"]) - set(world.occupants)
        is_same = bool(openings) and openings[-1][1].data["identity"] == self._origin.identity
        own_from = openings[-1][0] if is_same else len(self.journal) + 1
        numbered = enumerate(self.journal.each(), start=1)
        kept = ((records.without(r, gone) if gone else r, n > own_from) for n, r in numbered)
        _replay(session, ((record, deciding) for record, deciding in kept if record))
        if not is_same:
            opened = {"identity": self._origin.identity, "last_id": session.last_id}
            opened |= self._origin.description | {"world": asdict(world)}
            self.commit([JournalRecord("opened", opened)])
        self._saved_at = 0
        self.save(session)
        return session


def _replay(session: Session, steps: Iterable[tuple[JournalRecord, bool]]) -> None:
    """A plugin that fails on a record failed the first time too, and must not lock the journal."""
    faults = []
    for record, deciding in steps:
        try:
            session.repeat(record, deciding)
        except Exception as error:
            faults.append(f"{type(error).__name__}: {error}")
        session.take_records()
    if faults:
        told = f"The agent could not take in {len(faults)} of its journal's records: {faults[0]}"
        warnings.warn(told, stacklevel=2)
