"""One run's job, from the scenario and the copies in its results folder."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from eesim.errors import InputError
from eesim.registry.registry import Registry
from eesim.scenario.files import read_table
from eesim.scenario.keys import Source, by_key, split
from eesim.scenario.merging import Layer, merge
from eesim.scenario.scenario import Scenario, Variant
from eesim.studies.libraries import versions_of
from eesim.studies.plan import Job, Study
from eesim.traces.layout import SCENARIO
from eesim.traces.manifest import Manifest


class StoredScenario:
    """The stored scenario, cut down to one variant and agent: the others' code may be gone."""

    def __init__(self, folder: Path, manifest: Manifest, variant: str, agent: str) -> None:
        self._folder = folder
        self._manifest = manifest
        self._variant = variant
        self._agent = agent
        self._source = Source(str(folder / SCENARIO), folder)
        self._table = read_table(folder / SCENARIO, self._source)
        files = [folder / name for name in self._table.get("plugins", ())]
        self._lacking: list[str] = []
        sources = [source for source in (*files, *manifest.modules) if self._loads(source)]
        self.registry = Registry(sources)

    def job(self, replication: int, record: Mapping[str, Any]) -> Job:
        """`record` takes the place of the scenario's `[record]`."""
        try:
            return self._job(replication, record)
        except InputError as error:
            raise InputError(" ".join([str(error), *self.changes()])) from None

    def changes(self) -> Iterator[str]:
        """How the code and the copies differ from those that the study had."""
        manifest = self._manifest
        yield from self._lacking
        now = versions_of(manifest.packages) | self.registry.versions
        for name, version in (manifest.packages | manifest.plugins).items():
            if name not in now:
                yield f"The study had the plugin {name} {version}, which is missing or broken here."
            elif now[name] != version:
                yield f"The study had {name} {version}, and this is {now[name]}."
        for entry in manifest.inputs:
            path = self._folder / entry["copy"]
            if not path.is_file():
                yield f"{path} is missing."
            elif hashlib.sha256(path.read_bytes()).hexdigest() != entry["sha256"]:
                yield f"{path} has been changed."

    def _loads(self, source: Path | str) -> bool:
        """One that does not may be another agent's, so it is no error until something is missed."""
        try:
            Registry([source])
        except InputError as error:
            self._lacking.append(f"Replay lacks some code. {str(error).rstrip('.')}.")
            return False
        return True

    def _job(self, replication: int, record: Mapping[str, Any]) -> Job:
        try:
            own = self._table["agents"][self._agent]
            overrides = self._table["variants"][self._variant]
        except KeyError as error:
            raise self._source.error((), f"It has no {error}, so it has been edited.") from None
        tables = [
            self._table | {"agents": {self._agent: own}},
            {
                key: value
                for key, value in overrides.items()
                if split(key)[0] != "agents" or split(key)[1] == self._agent
            },
            {"record": record, "replications": replication + 1},
        ]
        layers = [Layer(by_key([table], (), self._source), self._source) for table in tables]
        variant = Variant(self._variant, merge(layers, self.registry)[0], ())
        study = Study(Scenario(self._manifest.scenario, (), self.registry, (variant,)))
        return list(study.jobs())[replication]
