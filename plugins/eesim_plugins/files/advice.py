"""The readers' advice, for a command whose user gives flags and not a scenario's keys."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import eesim


@contextmanager
def advice_as_flags(replacements: Mapping[str, str]) -> Iterator[None]:
    """Rewrite the message of any `InputError`, by regular expressions."""
    try:
        yield
    except eesim.InputError as error:
        message = str(error)
        for keys, flags in replacements.items():
            message = re.sub(keys, flags, message)
        raise eesim.InputError(message) from None
