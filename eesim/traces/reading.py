"""Reading a results folder's tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from eesim.errors import InputError, suggest
from eesim.traces.format_1 import occupants_of, with_occupant
from eesim.traces.layout import MANIFEST, table_parts
from eesim.traces.manifest import Manifest
from eesim.traces.schema import IDENTITY, ON_REQUEST, TABLES
from eesim.traces.verifying import Verifier

_STATUSES = ["declined", "answered", "expired", "pending"]


class Stored:
    """A results folder, or some of its agents and variants."""

    def __init__(
        self,
        folder: Path,
        manifest: Manifest,
        agents: Sequence[str] | None = None,
        variants: Sequence[str] | None = None,
    ) -> None:
        self.folder = folder
        self.manifest = manifest
        self._stamp = self._stamp_now()
        self._verifier = Verifier(folder, manifest)
        self.all_agents = list(
            dict.fromkeys(name for info in manifest.variants.values() for name in info.agents)
        )
        _require("agent", agents or (), self.all_agents)
        bases = {name: name.partition(",")[0] for name in manifest.variants}
        _require("variant", variants or (), [*bases.values(), *bases])
        self.variants = {
            name: replace(info, agents=kept)
            for name, info in manifest.variants.items()
            if not variants or name in variants or bases[name] in variants
            if (kept := tuple(each for each in info.agents if not agents or each in agents))
        }
        if not self.variants:
            raise InputError("None of those variants has any of those agents.")

    @cached_property
    def runs(self) -> pd.DataFrame:
        runs = self.read("runs")
        if not runs["run_id"].is_unique:
            raise InputError(
                f"{self.folder / 'runs'} has some runs twice. Was a file copied there?"
            )
        return runs

    def has(self, table: str) -> bool:
        return self._is_made_up(table) or bool(table_parts(self.folder, table))

    @property
    def tables_left_out(self) -> list[str]:
        """Those that every study writes, but the folder does not have."""
        return [table for table in TABLES if table not in ON_REQUEST and not self.has(table)]

    def require_whole(self) -> None:
        """Refuse a folder in which a part of any table is missing or cut short."""
        if damage := self._verifier.evident_damage(self._runs_still_there()):
            raise self._verifier.damage_error(damage)

    def columns(self, table: str) -> list[str]:
        return list(self._open(table).schema.names)

    def variant(self, name: str | None) -> str:
        """A variant's name, checked. None stands for the only one."""
        if name is None and len(self.variants) > 1:
            raise InputError(f"Name a variant. {suggest('', list(self.variants)[:20])}")
        _require("variant", [name] if name else (), list(self.variants))
        return name or next(iter(self.variants))

    def row(self, run_id: str) -> "pd.Series[Any]":
        """A run's row. Its id may be cut to AGENT-REPLICATION if that leaves one run."""
        runs = self.runs
        ids = self.runs["run_id"]
        rows = runs[ids == run_id]
        agent, _, number = run_id.rpartition("-")
        if rows.empty and number.isdecimal():
            rows = runs[(runs["agent"] == agent) & (runs["replication"] == int(number))]
        if rows.empty:
            like = f", such as {ids.iloc[0]}" if len(ids) else ""
            raise InputError(f"There is no run '{run_id}'. The table `runs` lists them{like}.")
        if len(rows) > 1:
            named = rows["run_id"] + " in " + rows["variant"]
            raise InputError(f"'{run_id}' fits {len(rows)} runs: {'; '.join(named[:12])}.")
        return rows.iloc[0]

    def read(
        self,
        table: str,
        columns: Sequence[str] | None = None,
        filters: Mapping[str, Any] | None = None,
        steps: range | None = None,
    ) -> pd.DataFrame:
        """The rows that have one of the values given for each column in `filters`."""
        dataset = self._open(table)
        filters = filters or {}
        columns = [columns] if isinstance(columns, str) else columns
        for name in [*(columns or ()), *filters]:
            if name not in dataset.schema.names:
                hint = suggest(name, dataset.schema.names)
                raise InputError(f"The table {table} has no column '{name}'. {hint}")
        if table == "runs":
            agents = {name for info in self.variants.values() for name in info.agents}
            wanted = ds.field("variant").isin(self.variants) & ds.field("agent").isin(agents)
        else:  # a study that was killed can leave rows of runs that it never finished
            runs = self._runs_still_there()
            for name in filters.keys() & {column.name for column in IDENTITY}:
                runs = runs[runs[name].isin(np.atleast_1d(filters[name]))]
            wanted = ds.field("run_id").isin(pa.array(runs["run_id"].tolist(), pa.string()))
        if steps is not None:
            wanted &= (ds.field("step") >= steps.start) & (ds.field("step") < steps.stop)
        for name, given in filters.items():
            values = np.atleast_1d(given).tolist()
            kind = dataset.schema.field(name).type
            # A mistyped name would give no rows, and those would sum to a plausible 0.
            if name == "status":
                _require(name, values, _STATUSES)
            elif name == "occupant":
                everyone = (each for v in self.variants.values() for each in v.world.occupants)
                _require(name, values, list(dict.fromkeys(everyone)))
            elif name in ("run_id", "variant", "agent") and not self._all_in_runs(name, values):
                _require(name, values, self.runs[name].unique().tolist())
            try:
                typed = pa.array(values, kind)
            except pa.ArrowException:
                raise InputError(f"The column {name} holds {kind} values, not {given!r}.") from None
            wanted &= ds.field(name).isin(typed)
        read = columns and list(dict.fromkeys([*columns, "run_id"]))
        try:
            found = dataset.to_table(read, wanted, fragment_readahead=1)
        except (OSError, pa.ArrowException) as error:
            raise self._unreadable(table, error) from None
        frame: pd.DataFrame = found.to_pandas()
        del found
        pa.default_memory_pool().release_unused()
        order = self._order(frame, table)
        if (order[1:] < order[:-1]).any():  # as after a study was resumed or extended
            frame = frame.iloc[order.argsort(kind="stable")].reset_index(drop=True)
        return frame if columns is None else frame[list(columns)]

    def stream(
        self, table: str, columns: Sequence[str], run_ids: "pd.Series[str]"
    ) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
        """Some runs' rows, a batch at a time: each row's position in `run_ids`, and its numbers."""
        index = pd.Index(run_ids)
        for path in self._stored(table).files:
            try:
                with pq.ParquetFile(path, read_dictionary=["run_id"]) as file:
                    for batch in file.iter_batches(columns=["run_id", *columns]):
                        ids = batch["run_id"]
                        runs = index.get_indexer(ids.dictionary.to_pandas())[ids.indices.to_numpy()]
                        kept = runs >= 0
                        yield runs[kept], {name: _floats(batch[name])[kept] for name in columns}
            except (OSError, pa.ArrowException) as error:
                raise self._unreadable(table, error) from None

    def _stamp_now(self) -> int | None:
        path = self.folder / MANIFEST
        return hash(path.read_bytes()) if path.is_file() else None

    def _runs_still_there(self) -> pd.DataFrame:
        """`runs` is kept in memory, and must not be joined to the rows of a later study."""
        if (stamp := self._stamp_now()) != self._stamp:
            keys = ["run_id", "fingerprint"]
            if len(self.runs[keys].merge(self.read("runs")[keys])) < len(self.runs):
                raise InputError(f"{self.folder} has had runs replaced. Load it again.")
            self._stamp = stamp
        return self.runs

    def _order(self, frame: pd.DataFrame, table: str) -> np.ndarray:
        """Each row's run's place in the study: by replication, then variant, then agent."""
        if table != "runs":
            codes, ids = frame["run_id"].factorize()
            return np.asarray(self._run_ids.get_indexer(pd.Index(ids))[codes])
        cells = [(name, a) for name, info in self.manifest.variants.items() for a in info.agents]
        own = pd.MultiIndex.from_frame(frame[["variant", "agent"]])
        places = pd.MultiIndex.from_tuples(cells).get_indexer(own)
        return np.asarray(frame["replication"] * len(cells) + places)

    @cached_property
    def _run_ids(self) -> pd.Index:
        ids: pd.Index = pd.Index(self.runs["run_id"])
        return ids

    def _all_in_runs(self, column: str, values: Sequence[object]) -> bool:
        return set(values) <= set(self.runs[column][self.runs[column].isin(values)].unique())

    def _is_made_up(self, table: str) -> bool:
        return table == "occupants" and self.manifest.eesim_format == 1

    def _open(self, table: str) -> ds.Dataset:
        """In today's format."""
        if self._is_made_up(table):
            return ds.dataset(
                occupants_of(self._stored("runs").to_table(), self.manifest.setting_keys)
            )
        dataset = self._stored(table)
        if table == "queries" and "occupant" not in dataset.schema.names:
            return with_occupant(dataset)
        return dataset

    def _stored(self, table: str) -> ds.Dataset:
        if table in ON_REQUEST and not self.has(table):
            raise InputError(
                f"This study did not record {table}. Replay a run to get its own, or see `record` "
                "in `eesim describe scenario`."
            )
        runs = None if table == "runs" else self._runs_still_there()
        parts = self._verifier.whole_parts(table, runs)
        if not parts and table == "runs":
            raise self._verifier.damage_error({table: [f"{self.folder / table} is missing."]})
        if not parts:
            raise InputError(
                f"This needs the table {table}, which has been left out of {self.folder}."
            )
        try:
            return ds.dataset(list(map(str, parts)), format="parquet")
        except (OSError, pa.ArrowException) as error:
            raise self._unreadable(table, error) from None

    def _unreadable(self, table: str, error: Exception) -> InputError:
        return InputError(f"{self.folder / table} cannot be read: {error}")


def _floats(array: pa.Array) -> np.ndarray:
    """With NaN for null."""
    return np.asarray(array.cast(pa.float64()).to_numpy(zero_copy_only=False))


def _require(what: str, names: Sequence[object], known: list[str]) -> None:
    present = set(known)
    for name in names:
        if name not in present:
            raise InputError(f"There is no {what} {name!r}. {suggest(str(name), known[:50])}")
