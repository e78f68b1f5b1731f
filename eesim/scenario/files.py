"""Finding and reading scenario files."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from eesim.errors import InputError, suggest
from eesim.scenario.keys import Source, by_key
from eesim.scenario.merging import Layer
from eesim.scenario.sizes import MOST_BYTES, MOST_FILES, check_extent, parse_toml


def bundled_scenarios() -> dict[str, Path]:
    """A wheel holds them in this package. A checkout holds them at its top."""
    here = Path(__file__).parent
    folder = here / "bundled" if (here / "bundled").is_dir() else here.parents[1] / "scenarios"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def locate(name: str | Path, folder: Path) -> Path:
    """The file that a path or a bundled name stands for."""
    path = folder / Path(name).expanduser()
    bundled = bundled_scenarios()
    if path.is_file():
        return path.resolve()
    if str(name) in bundled:
        return bundled[str(name)]
    near = [*bundled, *(str(Path(name).with_name(f.name)) for f in path.parent.glob("*.toml"))]
    raise InputError(
        f"There is no scenario file or bundled scenario '{name}'. {suggest(str(name), near)}"
    )


def read_layers(
    path: Path, data: Path | None, inside: tuple[Path, ...] = ()
) -> list[tuple[Path, Layer]]:
    """A file's settings, after those of the files that it extends."""
    source = Source(_label(path), data or path.parent, bundled=path in bundled_scenarios().values())
    size = sum(file.stat().st_size for file in (*inside, path) if file.is_file())
    if size > MOST_BYTES:
        raise source.error(
            (),
            f"The scenario's files have {size / 1e6:,.0f} MB, and the limit is "
            f"{MOST_BYTES / 1e6:,.0f} MB. Data belongs in a file that the scenario names.",
        )
    return layers_of(read_table(path, source), path, source, data, inside)


def layers_of(
    table: Mapping[str, Any],
    path: Path,
    source: Source,
    data: Path | None,
    inside: tuple[Path, ...] = (),
) -> list[tuple[Path, Layer]]:
    """The same for a table, as if it were in the file at `path`."""
    with source.locating(()):
        check_extent(table)
    given = by_key([table], (), source)
    earlier = []
    if "extends" in given:
        parent = given.pop("extends")[-1]
        with source.locating(("extends",)):
            if not isinstance(parent, str):
                raise InputError("It must be one file or bundled name.")
            parent_path = locate(parent, path.parent)
            if parent_path in (*inside, path):
                raise InputError(f"{parent} leads back to this file.")
            if len(inside) + 2 > MOST_FILES:
                raise InputError(f"The chain has more than {MOST_FILES} files, which is the limit.")
        earlier = read_layers(parent_path, data, (*inside, path))
    return [*earlier, (path, Layer(given, source))]


def _label(path: Path) -> str:
    if path in bundled_scenarios().values():
        return path.stem
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def read_table(path: Path, source: Source) -> dict[str, Any]:
    try:
        with source.locating(()):
            return parse_toml(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise source.error((), "It is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise source.error((), f"It is not valid TOML: {error}.") from None
    except OSError as error:
        raise source.error((), f"It cannot be read: {error.strerror}.") from None
