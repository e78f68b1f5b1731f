"""Whether findings carry over from EnergyPlus to an `rc` house that is fitted to its log."""

import importlib.util
import tomllib

from studies.lab import Lab, SkippedError
from studies.text import mean, number, table

SLOW = {"extends": "household-energyplus"}
AGENTS = ["omni", "recommended", "no_questions", "thermostat"]
LOG = {
    "seed": 2,
    "hours": 24 * 182,
    "step_minutes": 15,
    "world": {"start": "2018-01-01T00:00"},
    "user": {"override": False},
}


def require_engine(lab: Lab) -> None:
    if importlib.util.find_spec("pyenergyplus") is None:
        raise SkippedError("it needs the extra energyplus.")
    if lab.quick:
        raise SkippedError("the engine is slow to start.")


def fast_house(lab: Lab) -> str:
    require_engine(lab)
    log = lab.run("energyplus-log", SLOW | LOG, ["thermostat"], 1).results.folder
    out = lab.folder("fits") / "energyplus.toml"
    errors_k = lab.command("fit", "house", log, "--extends", SLOW["extends"], "--out", out)
    building = tomllib.loads(out.read_text(encoding="utf-8"))["world"]["building"]
    learning = {name: {} if name == "thermostat" else {"dynamics": "learned"} for name in AGENTS}
    houses = (
        lab.run("energyplus", SLOW, AGENTS, 30),
        lab.run("energyplus-rc", SLOW | {"world": {"building": building}}, learning, 30),
    )
    rows = [["`recommended`'s regret", *(mean(each.regret("recommended")) for each in houses)]]
    for better, worse in (AGENTS[1:3], AGENTS[1::2], AGENTS[2:]):
        leads = (mean(each.of(better) - each.of(worse), 0) for each in houses)
        rows.append([f"the lead of `{better}` over `{worse}`", *leads])
    for measure in ("energy_kwh", "peak_kw", "discomfort_kh"):
        means = (number(each.of("recommended", measure).mean()) for each in houses)
        rows.append([f"`recommended`'s `{measure}`", *means])
    fitted, unchanged = (
        " / ".join(number(each, 2) for each in errors_k[key].values())
        for key in ("rmse_k", "no_change_rmse_k")
    )
    return table(
        ["", "EnergyPlus", "the fitted `rc`"],
        rows,
        houses[0].method,
        f'The fit is {fitted} K out at 1 / 6 / 24 hours, where "no change" is {unchanged} K out.',
    )
