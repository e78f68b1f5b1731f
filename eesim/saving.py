"""Writing the file that a command was asked for, without losing what was there."""

import itertools
import shutil
import sys
from pathlib import Path

from eesim.errors import InputError


def write_file(path: Path, content: bytes, *, back_up: bool = True) -> None:
    """Write a whole file, or raise `InputError` and leave any earlier one as it was.

    Args:
        path: Its folder is made if need be.
        content: What it is to hold.
        back_up: Keep an earlier file that differs as `NAME.1.bak`, or under the next free number.

    Example:
        >>> from pathlib import Path
        >>> for content in (b"edited", b"new", b"new"):
        ...     eesim.write_file(Path("fit.toml"), content)
        >>> [(each.name, each.read_text()) for each in sorted(Path().glob("fit.*"))]
        [('fit.toml', 'new'), ('fit.toml.1.bak', 'edited')]
    """
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        if back_up and path.exists() and path.read_bytes() != content:
            names = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
            copy = shutil.copy2(path, next(name for name in names if not name.exists()))
            print(f"The earlier {path} is kept as {copy}.", file=sys.stderr)
        partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
