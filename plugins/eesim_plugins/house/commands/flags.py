"""Options that are given as a command's flags."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import ValidationError

import eesim


class Flags(eesim.Options):
    @classmethod
    def from_command(cls, parameters: Mapping[str, Any]) -> Self:
        """From all of a command's parameters, whether they were given or not."""
        flags = {name: parameters[name] for name in cls.model_fields}
        given = {name: value for name, value in flags.items() if value not in (None, (), [])}
        lists = {name: list(value) for name, value in given.items() if isinstance(value, tuple)}
        return cls.from_flags(**given | lists)

    @classmethod
    def from_flags(cls, **values: Any) -> Self:
        """A wrong value raises an `eesim.InputError` that names its flag."""
        if values.get("unit"):
            values["unit"] = values["unit"].upper()
        try:
            return cls(**values)
        except ValidationError as error:
            first = error.errors()[0]
            flag = str(first["loc"][0]).replace("_", "-")
            problem = first["msg"].removeprefix("Value error, ")
            raise eesim.InputError(f"--{flag} {first['input']}: {problem}.") from None
