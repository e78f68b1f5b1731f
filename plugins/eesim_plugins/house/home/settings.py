"""What HOME.toml says."""

import ipaddress
import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, ValidationError, field_validator, model_validator

import eesim
from eesim_plugins.general.daytime import Span

TOKEN_VARIABLE = "EESIM_TOKEN"
_PRIVATE_ENDINGS = (".local", ".lan", ".home.arpa", ".internal")


def _rising(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError("the lower one comes first")
    return ends


_HeatC = Annotated[float, Field(ge=7, le=28)]
_CoolC = Annotated[float, Field(ge=18, le=33)]


class Entities(eesim.Options):
    climate: str
    outdoor: str
    forecast: str | None = None
    price: str | None = None
    power: str | None = None


class Limits(eesim.Options):
    heat_c: Annotated[tuple[_HeatC, _HeatC], AfterValidator(_rising)] = (16, 23)
    cool_c: Annotated[tuple[_CoolC, _CoolC], AfterValidator(_rising)] = (22, 29)
    least_gap_k: float = Field(default=3.0, ge=0.5, le=10)
    minutes_between_changes: float = Field(default=30.0, ge=5, le=1440)
    hold_h: float = Field(default=3.0, ge=0.25, le=8760)
    stale_minutes: float = Field(default=30.0, ge=10, le=1440)
    frozen_h: float = Field(default=6.0, ge=0.5, le=168)
    quiet_hours: Span = (21, 8)
    questions_per_day: int = Field(default=4, ge=0, le=100)

    @model_validator(mode="after")
    def _leave_room(self) -> Self:
        if self.heat_c[0] + self.least_gap_k > self.cool_c[1]:
            raise ValueError("heat_c and cool_c leave no two setpoints that are least_gap_k apart")
        return self


class Person(eesim.Options):
    presence: str | None = None
    phone: str | None = None
    asleep_hours: Span = (23, 7)


class Home(eesim.Options):
    """docs/guides/live.md says what each key means."""

    url: str
    token_file: str | None = None
    ca_file: str | None = None
    journal: str | None = None
    control: bool = False
    ask: bool = False
    learn_from_dial: bool = True
    scenario: str = "home"
    agent: str = "recommended"
    set: dict[str, Any] = {}
    sensor: str = Field(default="sensor.eesim", pattern=r"^sensor\.[a-z0-9]+(_[a-z0-9]+)*$")
    entities: Entities
    limits: Limits = Limits()
    occupants: dict[str, Person] = Field(min_length=1)

    @field_validator("url")
    @classmethod
    def _keeps_the_token_private(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("it must be like http://homeassistant.local:8123")
        if parts.username is not None or parts.query or parts.fragment or parts.path.strip("/"):
            raise ValueError("it must have only a host and a port")
        if parts.scheme == "http" and not _is_private(parts.hostname):
            raise ValueError("the token would cross the internet in the clear. Use https")
        return f"{parts.scheme}://{parts.netloc}"


def _is_private(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return bool(re.fullmatch(r"[a-z][\w-]*", host)) or host.endswith(_PRIVATE_ENDINGS)


def read_home(path: Path) -> Home:
    """Its paths are made relative to the working folder. No message repeats a misplaced token."""
    try:
        given = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise eesim.InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise eesim.InputError(f"{path}: Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise eesim.InputError(f"{path}: It is not valid TOML: {error}.") from None
    if "token" in given:
        raise eesim.InputError(
            f"{path}: Keep the token out of this file. Put it in the variable {TOKEN_VARIABLE}, "
            "or in a file that token_file names."
        )
    try:
        home = Home(**given)
    except ValidationError as invalid:
        raise eesim.InputError(f"{path}: {_problem(invalid)}") from None
    home.journal = home.journal or f"{path.stem}.db"
    for key in ("token_file", "ca_file", "journal"):
        if (name := getattr(home, key)) is not None:
            setattr(home, key, str(path.parent / Path(name).expanduser()))
    if home.scenario.endswith(".toml"):
        home.scenario = str(path.parent / Path(home.scenario).expanduser())
    return home


def _problem(invalid: ValidationError) -> str:
    errors = invalid.errors()
    error = next((each for each in errors if each["type"] == "extra_forbidden"), errors[0])
    place = [str(part) for part in error["loc"]]
    key = ".".join(part for part in place if not part.isdecimal())
    if error["type"] == "extra_forbidden":
        tables: dict[str, Any] = {"entities": Entities, "limits": Limits, "occupants": Person}
        table = tables.get(place[0], Home) if place[1:] else Home
        return f"There is no key {key}. {eesim.suggest(place[-1], table.model_fields)}"
    if error["type"] == "missing" and not place[-1].isdecimal():
        return f"{key} is missing."
    unit = " Temperatures are in Celsius." if key.endswith("_c") else ""
    return f"{key}: {error['msg'].removeprefix('Value error, ')}.{unit}"


def read_token(home: Home) -> str:
    """It is taken out of the environment, so that no program that a plugin starts inherits it."""
    token = os.environ.pop(TOKEN_VARIABLE, "")
    source = f"the variable {TOKEN_VARIABLE}"
    if home.token_file is not None:
        source = "token_file"  # the name is not repeated, in case the token was pasted there
        try:
            token = Path(home.token_file).read_text("utf-8-sig")
        except OSError as error:
            raise eesim.InputError(f"token_file cannot be read: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise eesim.InputError("token_file must be saved as UTF-8.") from None
    if not re.fullmatch(r"[!-~]+", token := token.strip()):
        raise eesim.InputError(
            f"There is no token in {source}, or it has something else as well. In Home Assistant, "
            "make a long-lived access token under your profile's Security tab."
        )
    return token
