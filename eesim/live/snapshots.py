"""A disposable copy of a session beside its journal, which makes a restart quick."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

import cloudpickle

from eesim.journal import Journal
from eesim.live.session import Session


def snapshot_files(journal: Path) -> tuple[Path, Path]:
    """The snapshot, and the next one while it is being written."""
    return Path(f"{journal}-snapshot"), Path(f"{journal}-snapshot-new")


def save_snapshot(journal: Journal, identity: str, session: Session) -> None:
    """A failure costs only time, at the next start."""
    file, staged = snapshot_files(journal.path)
    try:
        pickled = cloudpickle.dumps(session)
        head = json.dumps([len(journal), _seal(journal, len(journal), identity, pickled)])
        staged.touch(0o600)
        staged.write_bytes(head.encode() + b"\n" + pickled)
        staged.replace(file)
    except Exception:
        with suppress(OSError):
            staged.unlink()


def load_snapshot(journal: Journal, identity: str) -> tuple[Session, int] | None:
    """With the number of records that it has taken in. None if there is none that fits."""
    with suppress(Exception):
        head, _, pickled = snapshot_files(journal.path)[0].read_bytes().partition(b"\n")
        count, seal = json.loads(head)
        if seal == _seal(journal, count, identity, pickled):
            return cloudpickle.loads(pickled), count
    return None


def _seal(journal: Journal, count: int, identity: str, pickled: bytes) -> str:
    """Unpickling runs code. With the file's own number in this, a pair from elsewhere won't fit."""
    marks = identity, count, journal.checksum_of(count), journal.path.stat().st_ino
    return hashlib.sha256(json.dumps(marks).encode() + pickled).hexdigest()
