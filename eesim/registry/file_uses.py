"""Telling a plugin's inputs from its logs and scratch files, by what it did with each."""

import os
import time
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path

from eesim.registry.file_digests import ABSENT, Input, Stamps

_TICK_NS = 20_000_000
"""A file's times come from a coarse clock, which can be this far behind."""
_EARLIER_INPUTS: set[Input] = set()
"""Of this process. If one of these is newer than a run, someone has edited it."""


class UseEvidence(IntEnum):
    """That a file was read."""

    MENTIONED = 1
    """Its path was turned into text, which compiled code may have been given."""
    HANDED_OVER = 2
    """To a library or a program, which may as well have written it."""
    READ = 3


@dataclass(frozen=True)
class FileReading:
    source: Input
    digest: str
    evidence: UseEvidence


@dataclass
class _Use:
    reading: FileReading
    stamps: Stamps
    fresh: bool
    """Written since the watch began, and before it was read."""


class FileUses:
    """What some code did with files, from when this was made."""

    def __init__(self) -> None:
        self._since = time.time_ns()
        self._started_program = False
        self._uses: dict[Input, _Use] = {}
        self._written: set[Input] = set()
        self._made: set[Input] = set()
        self._extended: set[Input] = set()
        """Appended to, with what was there before still in them."""
        self._listed: set[Path] = set()

    def note_read(self, source: Input, evidence: UseEvidence) -> Input:
        """Gives the name that `inputs` has for it."""
        key = _resolved(source)
        earlier = self._uses.get(key)
        if self._was_read(key) and evidence is UseEvidence.HANDED_OVER:
            self._written.add(key)  # perhaps: its digest will tell
        if key in self._made or (earlier and earlier.reading.evidence >= evidence):
            return key
        stamps = source.stamps()
        if earlier and earlier.stamps == stamps:
            earlier.reading = replace(earlier.reading, evidence=evidence)
        elif stamps or evidence is UseEvidence.READ:
            soon = time.time_ns() + _TICK_NS
            fresh = bool(earlier) or any(self._since <= stamp[2] <= soon for stamp in stamps)
            self._uses[key] = _Use(FileReading(source, source.digest(), evidence), stamps, fresh)
        return key

    def note_write(self, path: Path, keeps_contents: bool) -> None:
        key = _resolved(Input(path))
        if key in self._written:
            return
        self._written.add(key)
        if self._was_read(key):
            return
        had_contents = any(size for _, size, _ in key.stamps())
        (self._extended if keeps_contents and had_contents else self._made).add(key)

    def note_program(self) -> None:
        self._started_program = True
        self._since = min(self._since, time.time_ns() - _TICK_NS)

    def note_listing(self, folder: Path) -> None:
        self._listed.add(folder)

    def listings_behind(self, path: Path) -> list[Input]:
        """The files that this one was chosen from: its like in a folder that was listed."""
        listings = []
        for folder in self._listed:
            if path.absolute().parent.is_relative_to(folder.absolute()):
                depth = len(path.absolute().relative_to(folder.absolute()).parts)
                pattern = "/".join(["*"] * depth) + path.suffix
                listings.append(Input(folder, pattern, names_only=True))
        return listings

    def inputs(self) -> dict[Input, FileReading]:
        found = {key: use.reading for key, use in self._uses.items() if self._is_input(key, use)}
        _EARLIER_INPUTS.update(key for key in found if found[key].evidence is UseEvidence.READ)
        return found

    def outputs(self) -> set[Input]:
        """Those that it wrote, or that changed once it had passed them on."""
        passed_on = {key for key in self._uses if not self._was_read(key)}
        return self._written | (passed_on - self.inputs().keys())

    def rewritten(self) -> list[Input]:
        """Those that were read as they had been left, and were left otherwise."""
        return [use.reading.source for key, use in self._uses.items() if self._carries(key, use)]

    def _was_read(self, key: Input) -> bool:
        return key in self._uses and self._uses[key].reading.evidence is UseEvidence.READ

    def _carries(self, key: Input, use: _Use) -> bool:
        if use.reading.evidence is not UseEvidence.READ or use.reading.digest == ABSENT:
            return False
        if key.names_only:  # as when each run loads the newest checkpoint, and saves another
            before = {stamp[0].resolve() for stamp in use.stamps}
            added = {stamp[0] for stamp in key.stamps()} - before
            loaded = any(each.path in before for each in self.inputs() if each.pattern is None)
            return loaded and any(Input(path) in self._written for path in added)
        if key not in self._written or (use.fresh and self._started_program):
            return False
        return key in self._extended or key.digest() not in (use.reading.digest, ABSENT)

    def _is_input(self, key: Input, use: _Use) -> bool:
        if key in self._made or key in self._extended:
            return False
        if key.names_only:
            return key.digest() == use.reading.digest
        if use.fresh and (self._started_program or key not in _EARLIER_INPUTS):
            return False
        stamps = key.stamps()
        if bool(stamps) != bool(use.stamps):
            return False
        if use.reading.evidence is not UseEvidence.READ:
            return [each[1:] for each in stamps] == [each[1:] for each in use.stamps]
        return key not in self._written or key.digest() == use.reading.digest


def _resolved(source: Input) -> Input:
    return replace(source, path=Path(os.path.realpath(source.path)))
