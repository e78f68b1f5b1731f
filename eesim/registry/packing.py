"""Making plugin files of classes from a notebook or a script, which no worker could import.

As files they reach the workers, count in the fingerprints and are stored with the results.
"""

import dis
import functools
import hashlib
import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import entry_points
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from eesim.errors import InputError
from eesim.registry.classes import ClassesByHook
from eesim.registry.containers import names_in
from eesim.registry.loading import PICKLE_FOLLOWS, PluginFile
from eesim.registry.origins import is_local

_HEAD = '''\
"""The classes that were passed to eesim.run: {names}."""

# The digest of their code and of the values that it uses: {digest}
# Words in their code: {words}
import sys

if sys.version_info[:2] != {version}:
    raise ImportError("its classes were pickled by Python {version[0]}.{version[1]}, and need that")

import pickle

import eesim

if False:  # what they import counts in the fingerprints
    import {imports}

'''
_TAIL = """
_HOOKED, _COPIES = pickle.loads({pickled!r})
for _copy in _COPIES:
    _copy.__module__ = __name__
"""
_HOOK = """

@eesim.hookimpl
def {hook}():
    return _HOOKED["{hook}"]
"""
_GLOBAL_GENERATOR = np.random.mtrand._rand
_GENERATED_ATTRIBUTES = (
    "_abc_impl",
    "__annotate_func__",
    "model_config",
    "model_fields",
    "model_computed_fields",
)


def as_files(hooked: ClassesByHook) -> list[PluginFile]:
    """A file for each class, so that it can change alone; but one for those that share a class."""
    groups: list[tuple[ClassesByHook, set[type]]] = []
    for hook, name, cls in [(h, n, c) for h, kinds in hooked.items() for n, c in kinds.items()]:
        own: ClassesByHook = {hook: {name: cls}}
        with _refusing_unpicklable(own):
            used = {cls, *_CodeSummary(own).classes}
        for other in [group for group in groups if group[1] & used]:
            groups.remove(other)
            own = {h: other[0].get(h, {}) | own.get(h, {}) for h in other[0] | own}
            used |= other[1]
        groups.append((own, used))
    return [_as_file(own) for own, _ in groups]


def _as_file(hooked: ClassesByHook) -> PluginFile:
    with _refusing_unpicklable(hooked):
        found = _CodeSummary(hooked)
        pickled = _pickled((hooked, found.classes), found.copied)
    head = _HEAD.format(
        names=_names(hooked),
        digest=found.digest,
        words=" ".join(map(repr, sorted(found.words))),
        version=tuple(sys.version_info[:2]),
        imports=", ".join(sorted(found.imports | {"eesim"})),
    )
    tail = _TAIL.format(pickled=pickled) + "".join(_HOOK.format(hook=hook) for hook in hooked)
    path = Path.cwd() / f"class {_names(hooked)[:100]}.py"
    return PluginFile(path, head.encode() + PICKLE_FOLLOWS + tail.encode())


def _names(hooked: ClassesByHook) -> str:
    return ", ".join(cls.__name__ for kinds in hooked.values() for cls in kinds.values())


@contextmanager
def _refusing_unpicklable(hooked: ClassesByHook) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise InputError(
            f"The code of {_names(hooked)} uses something that cannot be sent to a worker or "
            f"stored: {error}. Make it in `setup`, or move the code to a plugin file."
        ) from error


def _pickled(value: object, copied: set[str]) -> bytes:
    """With the code and the values of the modules named, as they are in this process."""
    names = copied - cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in names if name in sys.modules]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        _ByValuePickler(file := io.BytesIO()).dump(value)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return file.getvalue()


class _ByValuePickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, functools.cached_property):
            return functools.cached_property, (obj.func,), {"attrname": obj.attrname}
        if isinstance(obj, functools._lru_cache_wrapper) and _by_value(obj.__wrapped__):
            return _cached, (obj.__wrapped__, obj.cache_parameters())
        reduced = super().reducer_override(obj)
        if not isinstance(obj, type) or reduced is NotImplemented or len(reduced) < 3:
            return reduced
        # With its tracking id, loading a class would overwrite the notebook's own with old code.
        make, arguments, (attributes, slots), *rest = reduced
        arguments = (*arguments[:-2], None, arguments[-1])
        if "__pydantic_parent_namespace__" in attributes:  # every variable of the code around it
            attributes = attributes | {"__pydantic_parent_namespace__": None}
        return make, arguments, (attributes, slots), *rest


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


class _CodeSummary(_ByValuePickler):
    """What some code does and uses. Unlike its pickle, that is the same after a restart."""

    def __init__(self, value: object) -> None:
        super().__init__(file := io.BytesIO())
        self.classes: list[type] = []
        self.imports: set[str] = set()
        self.copied: set[str] = set()
        self.words: set[str] = set()
        self._seen: dict[object, int] = {}
        self.dump(value)
        self.digest = hashlib.sha256(file.getvalue()).hexdigest()

    def persistent_id(self, obj: Any) -> object:
        if type(obj) is str:  # or it would matter which equal strings are one object
            return obj.encode(errors="surrogatepass")
        if type(obj) in (set, frozenset):
            return sorted(obj, key=repr)
        if obj is _GLOBAL_GENERATOR:  # SciPy's distributions hold it
            return "NumPy's global generator"
        if isinstance(obj, CodeType):
            for step in dis.get_instructions(obj):
                if step.opname == "IMPORT_NAME" and step.argval:
                    self.imports.add(step.argval.partition(".")[0])
            self.words |= {
                c for c in obj.co_consts if type(c) is str and re.fullmatch(r"[\w.-]+", c)
            }
            return obj.co_code, obj.co_exceptiontable, obj.co_consts, obj.co_names, obj.co_varnames
        if isinstance(obj, ModuleType):
            if self._note(obj.__name__):
                return None
        elif not isinstance(obj, type | FunctionType):
            compiled = type(obj).__module__.startswith("numba.") and hasattr(obj, "py_func")
            return (obj.py_func, obj.targetoptions) if compiled else None
        elif self._note(obj.__module__) and not _by_value(obj):
            return None
        if obj in self._seen:
            return self._seen[obj]
        self._seen[obj] = len(self._seen)
        if isinstance(obj, ModuleType):
            return obj.__name__, _public(vars(obj))
        return self._of_class(obj) if isinstance(obj, type) else self._of_function(obj)

    def _note(self, module: str | None) -> bool:
        """Whether a worker imports it for itself."""
        if reachable := _shared(module):
            self.imports |= {str(module).partition(".")[0]} - {"eesim", *sys.stdlib_module_names}
        elif module:
            self.copied.add(module)
        return reachable

    def _of_class(self, cls: Any) -> object:
        if hasattr(cls, "model_rebuild"):
            cls.model_rebuild()
        self.classes.append(cls)
        fields = {
            name: (field.annotation, field.default, field.default_factory, field.metadata)
            for name, field in getattr(cls, "model_fields", {}).items()
        }
        private = getattr(cls, "__private_attributes__", {})
        return cls.__name__, cls.__bases__, fields, private, _public(vars(cls))

    def _of_function(self, function: FunctionType) -> object:
        scope = function.__globals__
        cells = []
        own = _public(vars(function))
        used = {name: scope[name] for name in names_in(function.__code__) if name in scope}
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # not set yet
                cells.append(cell.cell_contents)
        return function.__code__, function.__defaults__, function.__kwdefaults__, cells, used, own


def _public(namespace: Any) -> dict[str, object]:
    return {
        name: value
        for name, value in namespace.items()
        if name not in _GENERATED_ATTRIBUTES
        and (isinstance(value, FunctionType) or not name.startswith("__"))
    }


def _by_value(code: Any) -> bool:
    """A worker cannot find this function or class by its name."""
    return not _shared(code.__module__) or "<" in code.__qualname__


def _shared(module: str | None) -> bool:
    """It is a library or an installed plugin. Someone's own may have changed since its import."""
    top = (module or "__main__").partition(".")[0]
    if top in sys.stdlib_module_names or top in _plugin_packages():
        return True
    found = top != "__main__" and any(finder.find_spec(top, None) for finder in sys.meta_path)
    return found and not is_local(top)


@functools.cache
def _plugin_packages() -> set[str]:
    return {"eesim", *(point.module.partition(".")[0] for point in entry_points(group="eesim"))}
