"""What a results folder keeps of the inputs that made it."""

import hashlib
import platform
from importlib.metadata import version
from pathlib import Path

from eesim.scenario.writing import to_toml
from eesim.studies.plan import Study
from eesim.traces.layout import INPUTS, SCENARIO
from eesim.traces.manifest import Manifest

_PACKAGES = ("eesim", "numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy", "simpy")


def package_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def input_files(study: Study) -> list[Path]:
    """The scenario, plugin and data files."""
    scenario = study.scenario
    plugins = [file.path for file in scenario.registry.files]
    data = [file.path for variant in scenario.variants for _, file in variant.settings.files()]
    return list(dict.fromkeys([*scenario.files, *plugins, *data]))


def provenance(study: Study) -> tuple[Manifest, dict[str, bytes], dict[Path, str]]:
    """The manifest, the files to store beside it, and where each input's copy is among them."""
    loaded = {file.path: file.code for file in study.scenario.registry.files}
    files, copies, inputs = {}, {}, []
    for path in input_files(study):
        content = loaded.get(path) or path.read_bytes()
        digest = hashlib.sha256(content).hexdigest()
        copies[path] = f"{INPUTS}/{digest[:12]}/{path.name}"
        files[copies[path]] = content
        inputs.append({"copy": copies[path], "sha256": digest})
    files[SCENARIO] = to_toml(study.scenario, copies).encode()
    manifest = Manifest(
        scenario=study.scenario.name,
        variants=study.variants,
        inputs=inputs,
        packages=package_versions(),
        plugins=study.scenario.registry.versions,
        modules=[each for each in study.scenario.registry.sources if isinstance(each, str)],
    )
    return manifest, files, copies
