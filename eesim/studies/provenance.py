"""What a results folder keeps of the inputs that made it."""

import hashlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from eesim.errors import InputError
from eesim.scenario.writing import to_toml
from eesim.studies.fingerprints import Fingerprints
from eesim.studies.libraries import RECORDED, versions_of
from eesim.studies.plan import Study
from eesim.traces.layout import INPUTS, MANIFEST, SCENARIO
from eesim.traces.manifest import Manifest


class Provenance:
    """Each input is read once, so that its copy, its digest and the fingerprints agree."""

    def __init__(self, study: Study, earlier: Manifest | None) -> None:
        self._scenario = scenario = study.scenario
        code = {file.path: file.code for file in scenario.registry.files}
        data = [file.path for variant in scenario.variants for _, file in variant.settings.files()]
        paths = dict.fromkeys([*scenario.files, *code, *data])
        self._contents = {path: code.get(path) or _read(path) for path in paths}
        self.data = {path: self._contents[path] for path in data}
        digests = {path: hashlib.sha256(each).hexdigest() for path, each in self._contents.items()}
        self.copies = {path: f"{INPUTS}/{sha[:12]}/{path.name}" for path, sha in digests.items()}
        self.fingerprints = Fingerprints(scenario, digests)

        libraries = set[str]().union(*self.fingerprints.libraries.values())
        packages = versions_of(dict.fromkeys([*RECORDED, *sorted(libraries)]))
        versions = {name: packages[name] for name in sorted(libraries)}
        self.requirements = self.fingerprints.code.requirements(versions)
        self.manifest = Manifest(
            scenario=earlier.scenario if earlier else scenario.name,
            variants=study.variants,
            inputs=[{"copy": self.copies[path], "sha256": sha} for path, sha in digests.items()],
            packages=packages,
            plugins=scenario.registry.versions,
            modules=[each for each in scenario.registry.sources if isinstance(each, str)],
            setting_keys=study.setting_keys,
            ingredients=self.fingerprints.ingredients,
        )

    @cached_property
    def scenario_file(self) -> bytes:
        return to_toml(self._scenario, self.copies).encode()

    def files(self) -> Iterator[tuple[str, bytes]]:
        """What to store, with the manifest last."""
        yield from ((self.copies[path], content) for path, content in self._contents.items())
        yield SCENARIO, self.scenario_file
        yield MANIFEST, self.manifest.to_json().encode()


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
