"""What a journalled agent is made from."""

import hashlib
import json
from dataclasses import asdict, dataclass
from importlib.resources import files
from typing import Any

from eesim.calls import Call, Runs, chosen_variant


@dataclass(frozen=True)
class Origin:
    identity: str
    """It changes with the settings, the code and the libraries."""
    description: dict[str, Any]
    """For the journal's record `opened`."""


def runs_and_origin(
    call: Call, agent: str, variant: str | None, hours: float | None
) -> tuple[Runs, Origin]:
    """Classes that the call holds become plugin files, as in a study, so their code counts too."""
    from eesim.registry.packing import as_files
    from eesim.studies.provenance import Provenance

    only = None if variant is None else [variant.partition(",")[0]]
    study = call.study([agent], only, as_files, tries_out=False, replication=0)
    chosen = chosen_variant(study.scenario, variant)
    provenance = Provenance(study, None)
    manifest = provenance.manifest
    marks = [provenance.fingerprints.of[chosen.name, agent], manifest.packages, hours]
    code = (files(__package__) / "session.py").read_bytes()
    description = {
        "scenario": manifest.scenario,
        "agent": agent,
        "makeup": asdict(study.variants[chosen.name].makeup[agent]),
        "settings": provenance.scenario_file.decode(),
        "packages": manifest.packages,
    }
    origin = Origin(hashlib.sha256(json.dumps(marks).encode() + code).hexdigest(), description)
    return Runs(chosen.settings, agent, study.scenario.registry, {}), origin
