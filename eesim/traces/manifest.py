"""`study.json`: what a results folder holds, and what made it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from eesim.errors import InputError
from eesim.traces.schema import FORMAT_VERSION

MANIFEST = "study.json"


@dataclass(frozen=True)
class Manifest:
    scenario: str
    planned_runs: int
    headlines: dict[str, str]
    """For each variant, the column of `runs` that agents are judged on."""
    notes: dict[str, list[str]]
    """For each variant, what its world told of its data, as `eesim check` prints it."""
    inputs: list[dict[str, str]]
    """For each scenario, plugin and data file: its `copy` in the folder, and its `sha256`."""
    packages: dict[str, str]
    plugins: dict[str, str]
    """The version of each installed plugin."""
    eesim_format: int = FORMAT_VERSION

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        try:
            stored = json.loads((folder / MANIFEST).read_bytes())
            if stored["eesim_format"] > FORMAT_VERSION:
                raise InputError(
                    f"{folder} has trace format {stored['eesim_format']}, and this eesim reads up "
                    f"to {FORMAT_VERSION}. Upgrade eesim."
                )
            return cls(**stored)
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{folder} is not an eesim results folder: it has no readable {MANIFEST}."
            ) from None
