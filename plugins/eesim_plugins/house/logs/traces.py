"""One run of eesim's own results, as a log."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

import eesim

RUN_KEYS = ("variant", "agent", "replication")
_COLUMNS = ["time", "time_utc", "indoor_c", "outdoor_c", "heat_kw"]


def steps_of_one_run(folder: Path, where: dict[str, str]) -> bytes:
    """As Parquet. The folder is a study's, or its `steps`."""
    steps = folder / "steps" if (folder / "steps").is_dir() else folder
    try:
        runs = pd.read_parquet(steps, columns=list(RUN_KEYS)).drop_duplicates()
        chosen = _only_run(runs, where, folder)
        filters = [(key, "==", value) for key, value in chosen.items()]
        return pd.read_parquet(steps, columns=_COLUMNS, filters=filters).to_parquet(index=False)
    except (OSError, pa.ArrowException):
        raise eesim.InputError(
            f"{folder}: It is a folder, and has no `steps` of a house. Name a file."
        ) from None


def _only_run(runs: pd.DataFrame, where: dict[str, str], folder: Path) -> dict[str, object]:
    for key, value in where.items():
        if key not in RUN_KEYS:
            raise eesim.InputError(f"--where {key}: {eesim.suggest(key, RUN_KEYS)}")
        values = runs[key].astype(str)
        if value not in set(values):
            hint = eesim.suggest(value, sorted(set(values)))
            raise eesim.InputError(f"{folder}: No run has the {key} '{value}'. {hint}")
        runs = runs[values == value]
    if len(runs) != 1:
        flags = [f"--where {key}={runs[key].iloc[0]}" for key in runs if runs[key].nunique() > 1]
        raise eesim.InputError(
            f"{folder}: It has {len(runs)} runs. Choose one, as with {' '.join(flags)}"
        )
    return {str(key): value for key, value in runs.to_dict("records")[0].items()}
