"""What the equipment did: its heat, or the share of the time for which each stage ran."""

import re

import numpy as np

from eesim_plugins.files.tables.table import Table
from eesim_plugins.house.logs.columns import letters
from eesim_plugins.house.logs.log import Stage
from eesim_plugins.house.votes.cells import GAP_ADVICE, Cells

METERED = Stage("heat", 1)

_KW = {"kW": 1.0, "W": 1e-3, "Btu/h": 2.9307e-4}
_KWH = {"kWh": 1.0, "Wh": 1e-3}
_HOURS = {"s": 1 / 3600, "min": 1 / 60}
_SHARES = {"share": 1.0, "%": 0.01}
_ENDINGS = {
    "kWh": "kwh",
    "Wh": "wh",
    "kW": "kw",
    "W": "w|watts",
    "Btu/h": r"btu\W?hr?",
    "s": "s|secs?|seconds",
    "min": "mins?|minutes",
    "share": "share|on",
    "%": "%|pct|percent",
}
_MOST_SHARE = 1.1
"""A logger's intervals vary a little."""
_MOST_OVER_USUAL = 30
"""Times the 99th percentile of the heat that is not zero."""
_LEAST_REGULAR = 0.8
_ON_OFF = {"on": 1.0, "off": 0.0}


def read_use(
    table: Table, stages: dict[Stage, int], given: str | None, times: np.ndarray, notes: list[str]
) -> tuple[bool, dict[Stage, np.ndarray]]:
    """Whether it is metered, and each stage's kW or share for each row."""
    cells = {stage: Cells(table, column) for stage, column in stages.items()}
    filled = {stage: each for stage, each in cells.items() if each.given().any()}
    if not filled:
        raise next(iter(cells.values())).error("It has no readings.")
    units = {stage: _unit(each, given) for stage, each in filled.items()}
    metered = {unit in _KW | _KWH for unit in units.values()}
    if len(metered) > 1:
        raise table.error("It has heat for one machine and run time for another. Keep to one kind.")
    use = {stage: _convert(each, units[stage], times) for stage, each in filled.items()}
    notes += [
        f"'{each.title}' is read in {units[stage]}." for stage, each in filled.items() if given
    ]
    if not metered.pop():
        return False, _nested(use)
    net_kw = sum(-abs(kw) if stage.machine == "cool" else kw for stage, kw in use.items())
    return True, {METERED: np.asarray(net_kw)}


def says_heat_pump(table: Table) -> bool | None:
    """An ecobee's `System Mode` tells a compressor's heat from a furnace's."""
    for column in range(table.width):
        if letters(table.title(column)) == "systemmode":
            modes = " ".join({row[column] for row in table.rows})
            if "compressorHeat" in modes:
                return True
            if "heatStage" in modes:
                return False
    return None


def _unit(cells: Cells, given: str | None) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])(?<!\Wk)(?<!_k)", " ", cells.title).lower()
    stated = [
        unit
        for unit, ending in _ENDINGS.items()
        if re.search(rf"(?<![a-z])({ending})[\])\s]*$", spaced.replace("k w", "kw"))
    ]
    if {text.casefold() for text in cells.texts if text} <= {"true", "false", *_ON_OFF}:
        stated = ["share"]
    if stated and given not in (None, stated[0]):
        raise cells.error(f"Its unit is {stated[0]}, but --heat-unit says {given}. Correct one.")
    if stated or given:
        return given or stated[0]
    raise cells.error(
        f"It gives no unit, and its highest is {np.nanmax(cells.numbers()):g}. Give --heat-unit: "
        "kW, W or Btu/h for power; kWh or Wh for each row's heat; s, min, share or % for run time."
    )


def _convert(cells: Cells, unit: str, times: np.ndarray) -> np.ndarray:
    words = [_ON_OFF.get(text.casefold()) if text else np.nan for text in cells.texts]
    values = cells.numbers() if None in words else np.array(words)
    values = values * (_KW | _KWH | _HOURS | _SHARES)[unit]
    if unit in _KWH | _HOURS:
        _refuse_running_total(cells, values[cells.codes][np.argsort(times, kind="stable")])
        values = values / _interval_h(cells, times)
    if unit in _HOURS | _SHARES:
        cells.refuse(
            (values < 0) | (values > _MOST_SHARE),
            f"in {unit} is no run time for one row. Check --heat-unit. {GAP_ADVICE}",
        )
        return np.asarray(values.clip(0, 1)[cells.codes])
    sizes = np.abs(values[cells.codes])
    if (sizes > 0).any():
        usual = np.quantile(sizes[sizes > 0], 0.99)
        marks = np.isin(cells.numbers(), (-999, -9999)) & (values == np.nanmin(values))
        marks &= ((values < 0) & ~marks).sum() == 0
        wrong = marks | (np.abs(values) > _MOST_OVER_USUAL * usual)
        cells.refuse(wrong, f"is far beyond the rest. {GAP_ADVICE}")
    return np.asarray(values[cells.codes])


def _interval_h(cells: Cells, times: np.ndarray) -> float:
    waits_h = np.diff(np.unique(times)) / np.timedelta64(1, "h")
    usual_h = float(np.median(waits_h))
    if np.isclose(waits_h, usual_h, rtol=0.1).mean() < _LEAST_REGULAR:
        raise cells.error(
            "It has an amount for each row, but the rows are unevenly spaced. "
            "Convert it to kW, or to a share of the time."
        )
    return usual_h


def _refuse_running_total(cells: Cells, values: np.ndarray) -> None:
    changes = np.diff(values[np.isfinite(values)])
    if (changes > 0).sum() > 10 * max(1, (changes < 0).sum()) and np.nanmedian(values) > 0:
        raise cells.error(
            "It hardly ever falls, so it seems to be a running total. "
            "Replace it with the change from row to row."
        )


def _nested(use: dict[Stage, np.ndarray]) -> dict[Stage, np.ndarray]:
    """ecobee counts a stage's time in the stages below it too. Other loggers count it once."""
    nested = dict(use)
    for stage in sorted(use, reverse=True):
        above = nested.get(Stage(stage.machine, stage.number + 1))
        if above is not None and (above > use[stage] + 0.1).sum() > 0.05 * (above > 0).sum():
            nested[stage] = (use[stage] + above).clip(0, 1)
    return nested
