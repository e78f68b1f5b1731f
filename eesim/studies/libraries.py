"""The versions of the libraries on which a run's numbers depend."""

import platform
from collections.abc import Collection, Mapping
from importlib.metadata import PackageNotFoundError, version

NUMERICAL = ("python", "numba", "numpy", "pandas", "scikit-learn", "scipy", "simpy")
"""Any run may depend on these. It also depends on those that its plugins import."""
RECORDED = ("eesim", *NUMERICAL, "pyarrow")


def versions_of(names: Collection[str]) -> dict[str, str]:
    return {name: _version(name) for name in names}


def version_changes(
    names: Collection[str], before: Mapping[str, str], now: Mapping[str, str]
) -> list[str]:
    """In words. Python's patch releases change no number."""

    def significant(name: str, number: str) -> str:
        return number.rpartition(".")[0] if name == "python" else number

    return [
        f"{name} {before[name]} is now {now[name]}"
        for name in sorted(before.keys() & set(names))
        if significant(name, before[name]) != significant(name, now[name])
    ]


def _version(name: str) -> str:
    try:
        return platform.python_version() if name == "python" else version(name)
    except PackageNotFoundError:
        return "missing"
