"""What `eesim new` writes."""

import re
from pathlib import Path

from eesim.errors import InputError

_SCENARIO = Path(__file__).with_name("new_scenario.toml")
_COPIED = ("README.md", "*.toml", "src/*/*.py", "tests/*.py")


def new_scenario(name: Path) -> Path:
    if name.name in ("", ".."):
        raise InputError("Give the scenario a name, such as mine.")
    path = name if name.suffix == ".toml" else name.with_name(f"{name.name}.toml")
    _write({path: _SCENARIO.read_text(encoding="utf-8")}, path)
    return path


def new_plugin(folder: Path) -> Path:
    """A copy of the example plugin, under another name. Gives the path of its scenario."""
    name = re.sub(r"^eesim_", "", folder.name.lower().replace("-", "_"))
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name):
        raise InputError(
            f"'{folder.name}' cannot name a package. Start with a letter, and use only a to z, "
            "digits, and single - or _ between them."
        )
    if name in (
        "plugins",
        "pyproject",
    ):  # the bundled models' package, and the scenario's neighbour
        raise InputError(f"The name '{name}' is taken. Choose another.")

    def renamed(text: str) -> str:
        dashed = text.replace("eesim-example", "eesim-\0").replace("example", name)
        return dashed.replace("\0", name.replace("_", "-"))

    source = _example()
    files = {
        folder / renamed(str(path.relative_to(source))): renamed(path.read_text(encoding="utf-8"))
        for pattern in _COPIED
        for path in source.glob(pattern)
    }
    _write(files, folder)
    return folder / f"{name}.toml"


def _example() -> Path:
    """A wheel holds it in this package. A checkout holds it among the plugins."""
    here = Path(__file__).parent
    return here / "example" if (here / "example").is_dir() else here.parents[1] / "plugins/example"


def _write(files: dict[Path, str], top: Path) -> None:
    try:
        if top.exists() or top.is_symlink():
            raise InputError(f"{top} exists already. Choose another name, or move it away.")
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {top}: {error.strerror}.") from None
