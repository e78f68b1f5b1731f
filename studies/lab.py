"""What a study runs with: a folder for its runs, the public data, and its size."""

import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import pandas as pd

import eesim

ROOT = Path(__file__).parents[1]
TOTAL = "total_reward"
DISCOUNTED = "discounted_reward"

T = TypeVar("T")


class SkippedError(Exception):
    """A figure cannot be measured here."""


@dataclass
class Runs:
    """The runs of one call. A folder may hold more, from when a study was larger."""

    results: eesim.Results
    replications: int

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.results.runs.query(f"replication < {self.replications}")

    def of(self, agent: str, measure: str = TOTAL, **settings: object) -> pd.Series:
        """By replication. `settings` are values of other columns, such as a swept key's."""
        rows = self.table[self.table["agent"] == agent]
        for column, value in settings.items():
            rows = rows[rows[column] == value]
        if len(rows) != self.replications or (rows["status"] != "ok").any():
            raise RuntimeError(f"{self.results.folder} lacks one good run each for {agent}.")
        return rows.set_index("replication")[measure]

    def regret(self, agent: str, measure: str = TOTAL) -> pd.Series:
        return self.of("omni", measure) - self.of(agent, measure)

    def asked(self, agent: str) -> float:
        return self.of(agent, "n_queries").mean()

    @property
    def method(self) -> str:
        return f"There are {self.replications} replications."


@dataclass
class Lab:
    work: Path
    images: Path
    data: Path | None
    jobs: int | None
    quick: bool
    _done: dict[str, tuple[str, Runs]] = field(default_factory=dict)

    def size(self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def some(self, cases: Sequence[T]) -> Sequence[T]:
        return cases[:1] if self.quick else cases

    def file(self, name: str) -> Path:
        found = sorted(self.data.resolve().rglob(name)) if self.data else []
        if len(found) != 1:
            raise SkippedError(f"it needs one file {name}, in the folder given to --data.")
        return found[0]

    def folder(self, name: str) -> Path:
        (self.work / name).mkdir(parents=True, exist_ok=True)
        return self.work / name

    def scenario(self, scenario: dict, replications: int, quick: dict | None = None) -> dict:
        """With the usual settings. `quick` is what shortens its runs in the quick mode."""
        settings = {"policy_value_every_steps": 0, **scenario, "replications": replications}
        if self.quick:
            settings |= {"replications": 2} | ({"hours": 10} if quick is None else quick)
        return settings

    def run(
        self,
        folder: str,
        scenario: dict,
        agents: dict[str, dict] | Sequence[str],
        replications: int,
        quick: dict | None = None,
        **options: object,
    ) -> Runs:
        """Only the runs that the folder lacks, or that are stale, are done."""
        agents = agents if isinstance(agents, dict) else {name: {} for name in agents}
        settings = self.scenario(scenario, replications, quick) | {"agents": agents}
        call = repr((settings, options))
        if folder not in self._done:
            options |= {"rerun": "changed", "prune": True, "fail_fast": True, "progress": False}
            out = self.work / folder
            eesim.run(settings, out=out, agents=list(agents), jobs=self.jobs, **options)
            results = eesim.load(out, agents=list(agents))
            self._done[folder] = call, Runs(results, settings["replications"])
        earlier, runs = self._done[folder]
        if earlier != call:
            raise RuntimeError(f"Two different studies have the folder {folder}.")
        return runs

    def command(self, *words: object) -> dict:
        """What an eesim command prints as JSON."""
        return json.loads(self.python("-m", "eesim", *words, "--format", "json"))

    def python(self, *words: object) -> str:
        """What a process of its own prints."""
        command = [sys.executable, *map(str, words)]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
        if done.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
        return done.stdout
