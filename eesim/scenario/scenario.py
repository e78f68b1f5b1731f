"""A scenario, resolved: its plugins, and the settings of each variant."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from eesim.errors import InputError, suggest
from eesim.registry.loading import PluginSource
from eesim.registry.registry import Registry
from eesim.scenario.files import layers_of, locate, read_layers
from eesim.scenario.keys import Key, Source, by_key
from eesim.scenario.merging import KeyOverride, Layer, merge
from eesim.scenario.settings import Settings
from eesim.scenario.study_size import check_study_size
from eesim.scenario.values import reads_as_missing
from eesim.scenario.variants import expand_variants


@dataclass(frozen=True)
class Request:
    """A scenario, and how the command line or a program changes it."""

    scenario: str | Path | Mapping[str, Any]
    overrides: Sequence[tuple[str, Any]] = ()
    agents: Sequence[str] | None = None
    variants: Sequence[str] | None = None
    plugins: Sequence[Path | PluginSource] = ()
    data: Path | None = None


@dataclass(frozen=True)
class Variant:
    name: str
    settings: Settings
    overridden: tuple[Key, ...]

    @property
    def agents(self) -> list[str]:
        return self.settings.names(("agents",))


@dataclass(frozen=True)
class Scenario:
    name: str
    files: tuple[Path, ...]
    """The scenario file, after those that it extends."""
    registry: Registry
    variants: tuple[Variant, ...]
    layers: tuple[Layer, ...] = ()
    """The files' and the command line's."""
    narrowed: bool = False
    """It has only the agents or variants that the request named."""


def resolve(request: Request, warn: Callable[[str], None]) -> Scenario:
    """Apply `extends`, the file, `--set`, the variant and the sweep, in that order."""
    if request.data is not None and not request.data.is_dir():
        raise InputError(f"--data: There is no folder {request.data}.")
    data = request.data and request.data.resolve()
    if isinstance(request.scenario, Mapping):
        path = Path.cwd() / "study"
        source = Source("the scenario", data or Path.cwd())
        files = layers_of(request.scenario, path, source, data)
        paths = tuple(file for file, _ in files[:-1])
    else:
        path = locate(request.scenario, Path.cwd())
        files = read_layers(path, data)
        paths = tuple(file for file, _ in files)
    command = _command_line(request.overrides)
    listed = [*_plugins([*files, (Path.cwd() / "-", command)]), *request.plugins]
    registry = Registry(listed)
    for message in registry.broken:
        warn(message)

    given = (*(layer for _, layer in files), command)
    layers = _with_presets(given, request.agents or ())
    variants = []
    expanded = list(expand_variants(layers, request.variants))
    check_study_size(layers, [more for _, more in expanded], request.agents)
    for name, more in expanded:
        with in_variant(name):
            settings, overrides = merge([*layers, *more], registry)
        _refuse_masked(overrides, settings, name)
        _check_reference(settings, registry)
        keys = tuple(override.key for override in overrides)
        variants.append(Variant(name, settings, keys))
    if request.agents is not None:
        variants = list(_keep_agents(variants, request.agents))
        if not variants:
            raise InputError("--agents: Name at least one.")
    _check_names(variants, files[-1][1].source)
    _check_files(
        variants, [text for layer in layers for text in layer.given.get("data_source", [])]
    )
    narrowed = request.agents is not None or request.variants is not None
    return Scenario(path.stem, paths, registry, tuple(variants), given, narrowed)


def with_cells(
    scenario: Scenario, cells: Mapping[str, tuple[Sequence[str], int]], presets: Sequence[str]
) -> Scenario:
    """The same scenario with these variants, each with these agents and replications.

    Those that it does not define are left out, unless they are among `presets`.
    """
    layers = _with_presets(scenario.layers, presets)
    defined = dict(expand_variants(layers, None))
    variants: list[Variant] = []
    for name, (agents, replications) in cells.items():
        if name in defined:
            with in_variant(name):
                settings, overrides = merge([*layers, *defined[name]], scenario.registry)
            key = ("replications",)
            settings.put(key, replace(settings.leaves[key], value=replications))
            variant = Variant(name, settings, tuple(override.key for override in overrides))
            variants += _keep_agents([variant], [a for a in agents if a in variant.agents])
    _check_files(variants, [])
    return replace(scenario, variants=tuple(variants))


def _with_presets(layers: Sequence[Layer], agents: Sequence[str]) -> list[Layer]:
    """Add the agents that are presets, before the command line's layer."""
    wanted: dict[str, Any] = {name: {} for name in agents}
    asked_for = Layer({"agents": [wanted]}, Source("--agents", Path.cwd()), "--agents")
    return [*layers[:-1], asked_for, layers[-1]]


@contextmanager
def in_variant(name: str) -> Iterator[None]:
    """Name the variant in an `InputError`: a setting that is sound in one may not be in another."""
    try:
        yield
    except InputError as error:
        if name == "default" or f"variant {name}:" in str(error):
            raise
        raise InputError(f"{error} (In the variant '{name}'.)") from None


def _command_line(overrides: Sequence[tuple[str, Any]]) -> Layer:
    source = Source("--set", Path.cwd(), last_wins=True)
    given = by_key([{key: value} for key, value in overrides], (), source)
    if "extends" in given:
        raise source.error(("extends",), "Only a file can extend a scenario.")
    return Layer(given, source, "set")


def _plugins(files: Sequence[tuple[Path, Layer]]) -> Iterator[Path]:
    for path, layer in files:
        for names in layer.given.get("plugins", []):
            if not isinstance(names, list) or not all(isinstance(n, str | Path) for n in names):
                raise layer.source.error(("plugins",), 'It must be a list, such as ["mine.py"].')
            yield from (path.parent / Path(name).expanduser() for name in names)


def _refuse_masked(overrides: Sequence[KeyOverride], settings: Settings, variant: str) -> None:
    """A `--set` must take effect, and a sweep point must be what its name says."""
    for override in overrides:
        final = settings.get(override.key)
        role = override.layer.role
        if role != "variant" and final is not override.value and final != override.value:
            advice = (
                "Change the variant or the sweep instead, or leave it out with --variants."
                if role == "set"
                else "Sweep only one of the two keys."
            )
            problem = f"It would be ignored in '{variant}', where a later override undoes it."
            raise override.layer.source.error(override.key, f"{problem} {advice}")


def _check_reference(settings: Settings, registry: Registry) -> None:
    """It need not be run, as after `--agents`. But a mistake must not pass for that."""
    key = ("reference",)
    agents = settings.names(("agents",))
    name = settings.get(key)
    presets = registry.presets(settings.get(("world", "kind")))
    if isinstance(name, str) and name not in agents and name not in presets:
        problem = f"There is no agent '{name}'. {suggest(name, agents)} `false` unsets it."
        raise settings.source(key).error(key, problem)


def _keep_agents(variants: Sequence[Variant], names: Sequence[str]) -> Iterator[Variant]:
    """A variant may have removed some of them, or all."""
    known = dict.fromkeys(name for variant in variants for name in variant.agents)
    for name in names:
        if name not in known:
            hint = suggest(name, known)
            raise InputError(f"--agents: There is no agent or preset '{name}'. {hint}")
    for variant in variants:
        kept = {key: leaf for key, leaf in variant.settings.leaves.items() if key[0] != "agents"}
        for name in names:
            kept |= variant.settings.under(("agents", name))
        if (narrowed := replace(variant, settings=Settings(kept))).agents:
            yield narrowed


def _check_files(variants: Sequence[Variant], data_source: Sequence[Any]) -> None:
    """Name all the missing files at once, and where the scenario says they come from."""
    missing = {
        file.path: (variant.settings.source(key), key)
        for variant in variants
        for key, file in variant.settings.files()
        if not file.path.is_file()
    }
    if missing:
        (first, (source, key)), *others = missing.items()
        names = [path.name if path.parent == first.parent else str(path) for path, _ in others]
        nor_others = f", nor {', '.join(names)}" if names else ""
        sentences = [
            f"There is no file {first}{nor_others}.",
            "A path in a scenario is relative to that file, or to --data; one on the command "
            "line, to the working folder.",
            *(" ".join(str(text).split()) for text in data_source[-1:]),
        ]
        raise source.error(key, " ".join(sentences))


def _check_names(variants: Sequence[Variant], source: Source) -> None:
    seen = set()
    for variant in variants:
        if variant.name in seen:
            raise source.error(("variants", variant.name), "Two variants come to this name.")
        seen.add(variant.name)
        if not variant.agents:
            raise source.error(("agents",), "There are none. Add one, such as [agents.gp_evoi].")
        for key in [("variants", variant.name), *(("agents", name) for name in variant.agents)]:
            if reads_as_missing(key[1]):
                raise source.error(
                    key, "pandas would read this name as a missing value. Rename it."
                )
