"""`study.json`: what a results folder holds, and what made it."""

import json
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from eesim.concepts.description import WorldInfo
from eesim.errors import InputError
from eesim.traces.layout import MANIFEST
from eesim.traces.migration import from_format_1
from eesim.traces.schema import FORMAT_VERSION


@dataclass(frozen=True)
class Part:
    """One of an agent's components, or the preset that it starts from."""

    key: str
    """Within the agent's table, such as `policy`."""
    kind: str
    plugin: str
    """A file's name, a module or a package."""

    @property
    def words(self) -> str:
        return self.kind if self.plugin == "eesim" else f"{self.kind} from {self.plugin}"


@dataclass(frozen=True)
class Makeup:
    """What an agent is made of."""

    parts: tuple[Part, ...]

    def __str__(self) -> str:
        return ", ".join(f"{part.key} {part.kind} ({part.plugin})" for part in self.parts)


@dataclass(frozen=True)
class VariantInfo:
    """What analysis needs to know of a variant, so that it needs none of the plugins."""

    replications: int
    agents: tuple[str, ...]
    knowing: tuple[str, ...]
    """The agents with a privileged part of their own. They are references, and are not ranked."""
    reference: str | None
    """It may be an agent that was not run."""
    policy_value_every_steps: int
    world: WorldInfo
    notes: tuple[str, ...]
    """What the world told of its data, as `eesim check` prints it."""
    makeup: dict[str, Makeup] = field(default_factory=dict)
    """By agent."""
    is_real: bool = False
    """Its one run is a journal's, and so has no true utility, cost or reward."""


@dataclass(frozen=True)
class Manifest:
    scenario: str
    variants: dict[str, VariantInfo]
    inputs: list[dict[str, str]]
    """For each scenario, plugin and data file: its `copy` in the folder, and its `sha256`."""
    packages: dict[str, str]
    """The versions of Python, and of the libraries that the runs use."""
    plugins: dict[str, str]
    """The version of each installed plugin."""
    modules: list[str]
    """Plugins that were given as importable modules, and so have no copy."""
    setting_keys: list[tuple[str, ...]]
    """The keys that have a column in `runs`."""
    ingredients: dict[str, dict[str, str]]
    """What went into each half of the runs' fingerprints."""
    earlier_packages: list[dict[str, str]] = field(default_factory=list)
    """Other versions that made some of the runs, as eesim 0.3.0 allowed."""
    eesim_format: int = FORMAT_VERSION

    @property
    def is_real(self) -> bool:
        return any(each.is_real for each in self.variants.values())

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
            if stored["eesim_format"] == 1:
                from_format_1(stored)
            return _validator().validate_python(stored)
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise InputError(
                f"{folder} is not an eesim results folder: it has no readable {MANIFEST}."
            ) from None


@cache
def _validator() -> TypeAdapter[Manifest]:
    return TypeAdapter(Manifest)
