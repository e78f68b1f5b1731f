"""Whose code is using a path: a plugin's, a library's, Python's or eesim's."""

import os
import sys
import sysconfig
import zoneinfo
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import FrameType

_EESIM = ("eesim", "eesim_plugins")
_INSTALLED = {"site-packages", "dist-packages"}
_SYSTEM_FOLDERS = (
    *("/proc", "/sys", "/dev", "/etc", "/bin", "/usr/bin", "/lib", "/usr/lib"),
    sysconfig.get_path("stdlib"),
    sysconfig.get_path("scripts"),
    sys.executable,
    *zoneinfo.TZPATH,
)


@dataclass(frozen=True)
class Caller:
    frame: FrameType | None
    """The nearest that is a plugin's. None if it was eesim that called."""
    library_calls: tuple[str, ...]
    """The names of the libraries' functions that have been called from there."""
    importing: bool
    """Whether an import has begun from there."""

    @classmethod
    def behind(cls, frame: FrameType | None) -> "Caller":
        installed: list[FrameType] = []
        importing = False
        for each in _outwards(frame):
            package = package_of(each)
            if package in _EESIM:
                break
            importing |= each.f_code.co_name == "_find_and_load"
            if _is_local(each):
                return cls(each, _names(installed), importing)
            if package not in sys.stdlib_module_names:
                installed.append(each)
        # What eesim calls directly may be a plugin that is installed as a package.
        outermost = installed[-1] if installed else None
        others = [e for e in installed if outermost and package_of(e) != package_of(outermost)]
        return cls(outermost, _names(others), importing)


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def being_imported(frame: FrameType | None) -> Iterator[str]:
    """The innermost first, as far as a library, whose reading is not its importer's."""
    for each in _outwards(frame):
        if each.f_code.co_name == "<module>" and package_of(each) != "__main__":
            yield package_of(each)
            if not _is_local(each):
                return


def belongs_to_the_system(path: str) -> bool:
    """What an installed library reads of its own changes only with its version."""
    return _is_system(os.path.abspath(path))  # noqa: PTH100


@lru_cache(maxsize=4096)
def _is_system(absolute: str) -> bool:
    path = Path(absolute)
    return not _INSTALLED.isdisjoint(path.parts) or any(map(path.is_relative_to, _SYSTEM_FOLDERS))


def _is_local(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    return not file.startswith("<frozen") and not belongs_to_the_system(file)


def _names(frames: list[FrameType]) -> tuple[str, ...]:
    return tuple(frame.f_code.co_name for frame in frames)


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back
