"""A checksum and a count for each part of a table, by which damage is found.

A part's checksum is written after the part, and removed before the part changes. So wherever a
study is killed, a checksum that exists is true. A part with none, as eesim 0.3.0 wrote them, is
taken as it is.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from eesim.traces.layout import checksum_path


@dataclass(frozen=True)
class Checksum:
    sha256: str
    size: int
    """In bytes."""
    rows: dict[str, int]
    """How many each run has in the part, by `run_id`."""

    @classmethod
    def of(cls, content: bytes, rows: pa.Table) -> "Checksum":
        return cls(hashlib.sha256(content).hexdigest(), len(content), _rows_by_run(rows))

    def to_json(self) -> bytes:
        return json.dumps(asdict(self)).encode()


_CHECKSUM = TypeAdapter(Checksum)


@dataclass(frozen=True)
class Inspection:
    """What one part was found to be."""

    part: Path
    rows: dict[str, int] = field(default_factory=dict)
    """How many each run has in it, or should have. It is empty if that cannot be known."""
    damage: str | None = None
    """A sentence that names the part."""


def inspect_part(part: Path, *, thorough: bool = True) -> Inspection:
    """Unless `thorough`, a part that is there with the right size is taken to be whole."""
    try:
        stored = _CHECKSUM.validate_json(checksum_path(part).read_bytes())
    except FileNotFoundError:
        return _inspect_contents(part)
    except ValueError:
        damage = f"{part} cannot be verified: its checksum, {checksum_path(part)}, is damaged."
        return Inspection(part, _inspect_contents(part).rows, damage)
    if not part.exists():
        return Inspection(part, stored.rows, f"{part} is missing.")
    if part.stat().st_size != stored.size or (thorough and _sha256(part) != stored.sha256):
        return Inspection(part, stored.rows, f"{part} is damaged: it differs from its checksum.")
    return Inspection(part, stored.rows)


def rows_by_run(inspections: Iterable[Inspection]) -> Counter[str]:
    total = Counter[str]()
    for each in inspections:
        total.update(each.rows)
    return total


def _inspect_contents(part: Path) -> Inspection:
    try:
        with pq.ParquetFile(part) as file:
            return Inspection(part, _rows_by_run(file.read(["run_id"], use_threads=False)))
    except (OSError, KeyError, UnicodeDecodeError, pa.ArrowException) as error:
        return Inspection(part, damage=f"{part} is damaged: it cannot be read ({error}).")


def _rows_by_run(rows: pa.Table) -> dict[str, int]:
    return {each["values"]: each["counts"] for each in rows["run_id"].value_counts().to_pylist()}


def _sha256(part: Path) -> str:
    with part.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
