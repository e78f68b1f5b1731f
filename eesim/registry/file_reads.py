"""Noticing the files that plugins use by themselves.

Python's audit hook hears what Python opens, lists, loads and starts. Compiled code opens files
without a sound, so the functions that a path goes through on its way there are wrapped too.
"""

import glob
import inspect
import os
import re
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, wraps
from pathlib import Path, PurePath
from types import CodeType, FrameType
from typing import Any
from urllib.parse import unquote, urlsplit

from eesim.registry.callers import Caller, being_imported, belongs_to_the_system, package_of
from eesim.registry.file_digests import Input
from eesim.registry.file_uses import FileReading, FileUses, UseEvidence

Readings = dict[Input, FileReading]

_READERS_OF_CODE = ("importlib._bootstrap", "zipimport", "tokenize", "linecache", "numba.")
_READING_CALL = re.compile(r"(read|load|scan)(_|$)|(open_)?dataset$|from_pretrained$")
_WORD = re.compile(r"""(?<=")[^"]+(?=")|(?<=')[^']+(?=')|[^\s"'=<>|;&,]+""")


@dataclass(eq=False)
class _Watch:
    bystanders: set[int | None]
    """The threads that were about other business when it began."""
    uses: FileUses = field(default_factory=FileUses)
    modules: defaultdict[str, set[Input]] = field(default_factory=lambda: defaultdict(set))
    """What each top-level module will still have afterwards."""


_WATCHES: list[_Watch] = []
_KEPT: defaultdict[str, Readings] = defaultdict(dict)
"""By top-level module. A module is imported once, and keeps what it read then."""
_THREAD = threading.local()
_UNWRAPPED: list[tuple[object, str, object]] = []
_LOCK = threading.Lock()


@contextmanager
def watching() -> Iterator[FileUses]:
    _install_hook()
    watch = _Watch({thread.ident for thread in threading.enumerate()} - {threading.get_ident()})
    with _LOCK:
        if not _WATCHES:
            _wrap_path_functions()
        _WATCHES.append(watch)
    try:
        yield watch.uses
    finally:
        with _LOCK:
            _WATCHES.remove(watch)
            while _UNWRAPPED and not _WATCHES:
                setattr(*_UNWRAPPED.pop())
        with unheard():
            inputs = watch.uses.inputs()
        for module, keys in watch.modules.items():
            keep(module, {key: inputs[key] for key in keys & inputs.keys()})


@contextmanager
def unheard() -> Iterator[None]:
    """For eesim's own look at the files."""
    earlier = getattr(_THREAD, "unheard", False)
    _THREAD.unheard = True
    try:
        yield
    finally:
        _THREAD.unheard = earlier


def keep(module: str, readings: Mapping[Input, FileReading]) -> None:
    _KEPT[module].update(readings)


def kept_by(module: str) -> Readings:
    """What a top-level module, or any within it, has read and may still hold."""
    return _KEPT.get(module, {})


def forget(module: str) -> None:
    """For a module that is about to be made anew."""
    _KEPT.pop(module, None)


class _Event:
    """One use of a path, told to the watches that this thread is under."""

    def __init__(self, frame: FrameType, watches: list[_Watch]) -> None:
        self._frame = frame
        self._watches = watches

    def opened(self, name: Any, mode: object, flags: int) -> None:
        if (path := _path(name)) is None or self._is_reading_code() or path.is_dir():
            return
        replaces = bool(flags & (os.O_TRUNC | os.O_EXCL))
        if not (replaces or flags & (os.O_WRONLY | os.O_APPEND)):
            self._read(Input(path), UseEvidence.READ)
        if flags & (os.O_WRONLY | os.O_RDWR):
            for watch in self._watches:
                watch.uses.note_write(path, keeps_contents=not replaces)

    def renamed(self, old: Any, new: Any, *folders: object) -> None:
        if (path := _path(new)) is not None and not self._is_reading_code():
            for watch in self._watches:
                watch.uses.note_write(path, keeps_contents=False)

    def connected(self, database: Any) -> None:
        name = os.fsdecode(database)
        self.loaded(unquote(urlsplit(name).path) if name.startswith("file:") else name)

    def loaded(self, name: Any) -> None:
        if (path := _path(name)) is not None:
            self._read(Input(path), UseEvidence.HANDED_OVER)

    def executed(self, code: object) -> None:
        """The file of a module, which Python may have taken from its bytecode."""
        if not isinstance(code, CodeType) or package_of(self._frame) != "importlib":
            return
        path = _path(code.co_filename)
        caller = Caller.behind(self._frame) if path and path.is_file() else None
        if path and caller and caller.frame:
            keeper = package_of(caller.frame) if caller.importing else None
            self._read(Input(path), UseEvidence.READ, keeper)

    def started(self, program: Any, arguments: Any = (), folder: Any = None, *_: object) -> None:
        given = arguments if isinstance(arguments, list | tuple) else [arguments]
        texts = [os.fsdecode(each) for each in (program, *given) if each]
        for word in dict.fromkeys([*texts, *_WORD.findall(" ".join(texts))]):
            with suppress(OSError, ValueError):
                if path := _path(Path(os.fsdecode(folder or "")) / word):
                    self._read(Input(path), UseEvidence.HANDED_OVER)
        for watch in self._watches:
            watch.uses.note_program()

    def spawned(self, program: Any, arguments: Any, *_: object) -> None:
        self.started(program, arguments)

    def listed(self, name: Any) -> None:
        by_glob = package_of(self._frame) == "glob" or self._frame.f_code.co_name == "_scandir"
        if (path := _path(name or ".")) and not by_glob and not self._is_reading_code():
            for watch in self._watches:
                watch.uses.note_listing(path)

    def globbed(self, pattern: Any, recursive: bool, root: Any, *_: object) -> None:
        if path := _path(Path(os.fsdecode(root or "")) / os.fsdecode(pattern)):
            self._list(_matching(path, names_only=True))

    def path_globbed(self, folder: Path, pattern: Any) -> None:
        prefix = "**/" if self._frame.f_code.co_name == "rglob" else ""
        if _path(folder):
            self._list(Input(folder, f"{prefix}{pattern}", names_only=True))

    def looked_for(self, name: Any) -> None:
        if (path := _path(name)) is None:
            return
        caller = Caller.behind(self._frame)
        if caller.library_calls:
            self.named(name)
        elif caller.frame and not caller.importing and not path.exists():
            self._read(Input(path), UseEvidence.READ)

    def named(self, name: Any) -> None:
        path = _path(name)
        if path is None or path.suffix in (".py", ".pyc"):
            return
        caller = Caller.behind(self._frame)
        if caller.frame is None or caller.importing or self._is_reading_code():
            return
        if not caller.library_calls:
            if caller.frame is self._frame:
                self._read(Input(path), UseEvidence.MENTIONED)
        elif not any(map(_READING_CALL.match, caller.library_calls[-3:])):
            self._read(Input(path), UseEvidence.HANDED_OVER)
        elif path.is_file():
            self._read(Input(path), UseEvidence.READ)
        elif "*" in str(path):
            self._read(_matching(path, names_only=False), UseEvidence.READ)
        elif path.is_dir() and _is_argument(path, self._frame, caller.frame):
            self._read(Input(path, "**/*"), UseEvidence.READ)

    def _list(self, source: Input) -> None:
        caller = Caller.behind(self._frame)
        if caller.frame and not caller.importing:
            self._read(source, UseEvidence.READ)

    def _read(self, source: Input, evidence: UseEvidence, keeper: str | None = None) -> None:
        for watch in self._watches:
            keys = [watch.uses.note_read(source, evidence)]
            if source.pattern is None and evidence > UseEvidence.MENTIONED:
                listings = watch.uses.listings_behind(source.path)
                keys += [watch.uses.note_read(each, UseEvidence.READ) for each in listings]
            for module in filter(None, [keeper, *being_imported(self._frame)]):
                watch.modules[module].update(keys)

    def _is_reading_code(self) -> bool:
        return str(self._frame.f_globals.get("__name__")).startswith(_READERS_OF_CODE)


_AUDITED: dict[str, Callable[..., None]] = {
    "open": _Event.opened,
    "os.rename": _Event.renamed,
    "sqlite3.connect": _Event.connected,
    "ctypes.dlopen": _Event.loaded,
    "exec": _Event.executed,
    "subprocess.Popen": _Event.started,
    "os.system": _Event.started,
    "os.posix_spawn": _Event.spawned,
    "os.listdir": _Event.listed,
    "os.scandir": _Event.listed,
    "glob.glob/2": _Event.globbed,
    "pathlib.Path.glob": _Event.path_globbed,
    "pathlib.Path.rglob": _Event.path_globbed,
}
_WRAPPED: list[tuple[object, str, Callable[..., None]]] = [
    (os, "fspath", _Event.named),
    (PurePath, "__fspath__", _Event.named),
    (PurePath, "__str__", _Event.named),
    (os.path, "exists", _Event.looked_for),
    (os.path, "isfile", _Event.looked_for),
    (Path, "exists", _Event.looked_for),
    (Path, "is_file", _Event.looked_for),
]


@cache
def _install_hook() -> None:
    """Once, since a hook cannot be removed."""

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if _WATCHES and event in _AUDITED:
            _tell(_AUDITED[event], arguments)

    sys.addaudithook(hear)


def _wrap_path_functions() -> None:
    for owner, name, handler in _WRAPPED:
        _UNWRAPPED.append((owner, name, getattr(owner, name)))
        setattr(owner, name, _telling(getattr(owner, name), handler))
    # Defining a class with options has it resolve every module's path. To hear that takes seconds.
    _UNWRAPPED.append((inspect, "getmodule", inspect.getmodule))
    inspect.getmodule = unheard()(inspect.getmodule)


def _telling(function: Callable[..., Any], handler: Callable[..., None]) -> Callable[..., Any]:
    @wraps(function)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        if _WATCHES and arguments:
            _tell(handler, arguments[:1])
        return function(*arguments, **options)

    return wrapper


def _tell(handler: Callable[..., None], arguments: tuple[Any, ...]) -> None:
    if getattr(_THREAD, "unheard", False):
        return
    frame = sys._getframe(1).f_back
    watches = [each for each in _WATCHES if threading.get_ident() not in each.bystanders]
    if frame and watches:
        # What is no path at all is for the function that was called to refuse.
        with unheard(), suppress(OSError, TypeError, ValueError, NotImplementedError):
            handler(_Event(frame, watches), *arguments)


def _path(name: Any) -> Path | None:
    if not isinstance(name, str | bytes | os.PathLike):
        return None
    text = os.fsdecode(name)
    return None if belongs_to_the_system(text) else Path(text)


def _matching(path: Path, names_only: bool) -> Input:
    """From a path that has wildcards."""
    folder = next(each for each in path.parents if not glob.has_magic(str(each)))
    return Input(folder, path.relative_to(folder).as_posix(), names_only)


def _is_argument(folder: Path, frame: FrameType, plugin: FrameType) -> bool:
    """Whether the plugin gave the folder. A library also names those round a file, and its own."""
    while frame.f_back is not None and frame.f_back is not plugin:
        frame = frame.f_back
    values = list(frame.f_locals.values())
    values += [item for each in values if type(each) in (tuple, list) for item in each]
    values += [item for each in values if type(each) is dict for item in each.values()]
    return any(isinstance(each, str | PurePath) and Path(each) == folder for each in values)
