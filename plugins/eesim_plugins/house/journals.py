"""An agent's journal as a file of votes, or as a building's log."""

import tomllib
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import eesim

_SQLITE = b"SQLite format 3\0"
_INTERVAL = pd.Timedelta(minutes=5)
_LONGEST_GAP = pd.Timedelta(minutes=65)
"""What a thermostat was doing is taken to last until the next reading, for up to this long."""
_KNOWN = ("capacity_kw", "cooling_capacity_kw", "cop", "heat_pump", "latitude", "longitude")
_DEGREES = ("indoor_c", "outdoor_c")
_RESET_S = 2 * 366 * 86_400


def is_journal(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_SQLITE)) == _SQLITE
    except OSError:  # the reader of plain files will say what is wrong
        return False


def votes_in(journal: Path) -> bytes:
    """As CSV: the answers to votes, and those that nobody asked for."""
    rows = []
    now: Any = None
    for record in eesim.Journal.stream(journal, "agent"):
        data = record.data
        if record.type == "observed":
            now = data
        elif record.type in ("answered", "voted") and data["query"]["kind"] == "vote":
            states = data["query"]["states"]  # a step to each side of what was voted on
            rows.append(
                {
                    "person": data["occupant"],
                    "time": _time(now),
                    "indoor_c": round(float(np.mean(states["indoor_c"])), 6),
                    "outdoor_c": states["outdoor_c"][0],
                    "humidity_pct": now["readings"].get("humidity_pct"),
                    "vote": ("cooler", "no change", "warmer")[int(data["value"])],
                }
            )
    if not rows:
        raise eesim.InputError(f"{journal}: It has no votes yet.")
    return pd.DataFrame(rows).dropna(axis=1, how="all").to_csv(index=False).encode()


def nameplate_and_place(journal: Path) -> dict[str, Any]:
    """As the scenario that its agent last had gives them, unless it draws them."""
    opened = [r.data for r in eesim.Journal.stream(journal, "agent") if r.type == "opened"]
    world = tomllib.loads(opened[-1]["settings"]).get("world", {}) if opened else {}
    return {name: world[name] for name in _KNOWN if isinstance(world.get(name), int | float)}


def log_in(journal: Path) -> bytes:
    """As CSV, every five minutes, with the shares of the next five in which the equipment ran."""
    readings = _readings(journal)
    first = pd.Timestamp(readings["time"].iloc[0])
    seconds = (readings["seconds"] - readings["seconds"].iloc[0]).to_numpy()
    last = first + timedelta(seconds=seconds[-1])
    grid = pd.date_range(first.ceil(_INTERVAL), last, freq=_INTERVAL)
    edges = (grid - first).total_seconds().to_numpy()
    waits = np.diff(seconds)
    is_gap = waits > _LONGEST_GAP.total_seconds()

    def share_of(holds: np.ndarray) -> np.ndarray:
        """Of each interval of the grid, for something that holds from a reading to the next."""
        elapsed = np.append(0, np.cumsum(waits * holds))
        return np.asarray(np.diff(np.interp(edges, seconds, elapsed)) / _INTERVAL.total_seconds())

    log = pd.DataFrame({name: np.interp(edges[:-1], seconds, readings[name]) for name in _DEGREES})
    log[share_of(is_gap) > 0] = np.nan
    shares = readings["share"].to_numpy(float)[:-1]
    unknown = share_of(is_gap | np.isnan(shares)) > 0
    for column, sign in (("heat_share", 1), ("cool_share", -1)):
        running = np.nan_to_num(sign * shares).clip(min=0)
        if running.any() or sign > 0:
            log[column] = np.where(unknown, np.nan, share_of(running))
    log.insert(0, "time", grid[:-1].map(pd.Timestamp.isoformat))
    return log.round(dict.fromkeys(log.columns[1:], 4)).to_csv(index=False).encode()


def _readings(journal: Path) -> pd.DataFrame:
    """Without those whose clock later proved wrong."""
    observed = (r.data for r in eesim.Journal.stream(journal, "agent") if r.type == "observed")
    rows = [(_time(d), *map(d["readings"].get, _DEGREES), d["columns"]["share"]) for d in observed]
    readings = pd.DataFrame(rows, columns=["time", *_DEGREES, "share"])
    times = pd.to_datetime(readings["time"], utc=True, format="ISO8601")
    seconds = readings["seconds"] = (times - times.min()).dt.total_seconds()
    readings = readings[(seconds == seconds[::-1].cummin()[::-1])]
    eras = (readings["seconds"].diff() > _RESET_S).cumsum()
    readings = readings[eras == eras.max()]
    if readings["share"].count() < 2:
        raise eesim.InputError(
            f"{journal}: Its readings have no hvac_action, so nothing says when the equipment ran."
        )
    return readings


def _time(observed: Any) -> str:
    """The local time, with its offset if the zone is known."""
    local, utc = (observed["columns"][name] for name in ("time", "time_utc"))
    if utc is None:
        return str(local)
    instant = datetime.fromisoformat(utc)
    offset = datetime.fromisoformat(local) - instant.replace(tzinfo=None)
    return instant.astimezone(timezone(offset)).isoformat(timespec="seconds")
