"""What the planner loses to its grid and its approximations, and how it keeps a budget."""

from studies.lab import Lab
from studies.text import code, mean, number, table


def _indoors(bucket_k: float, low_c: float = 5, high_c: float = 40) -> dict:
    return {"indoor": {"low_c": low_c, "high_c": high_c, "bucket_k": bucket_k}}


def _people(**utility: object) -> dict:
    return {"user": {"utility": utility}}


COARSE = {"quickstart": {"bucket_k": 2}, "household": _indoors(1, 14, 30)}
WARMER = _people(preferred_c={"uniform": [26, 28]})
GRID_CASES = (
    ("`quickstart`", "quickstart", {}),
    ("with people who prefer about 27 C", "quickstart", WARMER),
    ("with people who prefer about 15 C", "quickstart", _people(preferred_c={"uniform": [14, 16]})),
    ("with narrow comfort curves, of `width` 2", "quickstart", _people(width=2)),
    ("with 15-minute steps, for 84 h", "quickstart", {"step_minutes": 15, "hours": 84}),
    ("with 3-hour steps", "quickstart", {"step_minutes": 180}),
    ("`household`", "household", {}),
    ("with people who prefer about 27 C", "household", WARMER),
)
# The scenario, the building, step_minutes and hours.
STAGE_CASES = (
    ("household", "one_mass", 60, 1000),
    ("household-fitted", "one_mass", 60, 1000),
    ("household", "one_mass", 15, 336),
    ("household-fitted", "rc", 60, 336),
    ("household-fitted", "rc", 15, 168),
)
EXACT = {"stage_minutes": 0, "replan_h": 0}
BUDGET = "agents.budgeted.controller.budget_per_month"
BUDGETS = (40, 55, 70, 200)
"""The last never binds."""


def grid(lab: Lab) -> str:
    rows = []
    for case, (name, base, changes) in enumerate(lab.some(GRID_CASES)):
        scenario = {"extends": base, "seed": 7, "record": {"beliefs_every_steps": 0}} | changes
        grids = {"coarse": COARSE[base], "own": {}, "fine": _indoors(0.1)}
        scenario["variants"] = {
            k: {"world": {"planning": v}} if v else {} for k, v in grids.items()
        }
        runs = lab.run(f"planner-grid-{case}", scenario, ["omni"], 8)
        rows.append([name, *(number(runs.of("omni", variant=each).mean(), 2) for each in grids)])
    return table(["", "coarse", "the scenario's own", "0.1 K indoors"], rows, runs.method)


def approximations(lab: Lab) -> str:
    agents = ["recommended", "omni"]
    rows = []
    for base, building, minutes, hours in lab.some(STAGE_CASES):
        scenario = {"extends": base, "step_minutes": minutes, "hours": hours}
        folder = f"planner-{base}-{building}-{minutes}"
        world = {"building": building}
        usual = lab.run(folder, scenario | {"world": world}, [*agents, "no_questions"], 20)
        exact = lab.run(
            f"{folder}-exact", scenario | {"world": world | {"planning": EXACT}}, agents, 20
        )
        row = [f"{code(base)}, {code(building)}", f"{minutes} min, {hours} h"]
        for agent in agents:
            gain = (usual.of(agent) - usual.of("no_questions")).mean()
            row.append(mean(100 * (exact.of(agent) - usual.of(agent)) / gain))
        rows.append(row)
    headings = [
        "scenario and building",
        "step and length",
        "`recommended` loses, %",
        "`omni` loses, %",
    ]
    return table(headings, rows, usual.method)


def budget(lab: Lab) -> str:
    column = BUDGET.replace(".", "_")
    scenario = {"extends": "household-budget"}
    cases = {"off": scenario | {"user": {"override": False}}, "on": scenario}
    rows = []
    for overrides, settings in lab.some(list(cases.items())):
        runs = lab.run(f"planner-budget-{overrides}", settings, ["budgeted"], 20)
        bills, comforts, counts = (
            {each: runs.of("budgeted", measure, **{column: each}) for each in BUDGETS}
            for measure in ("action_cost", "comfort", "n_overrides")
        )
        lost = {each: comforts[BUDGETS[-1]] - comforts[each] for each in BUDGETS[:-1]}
        for each in lost:
            bound = bills[each][bills[BUDGETS[-1]] > each]
            bill = f"{number(bound.mean())}, at most {number(bound.max())}"
            row = [overrides, each, len(bound), bill, mean(lost[each], 0)]
            rows.append([*row, number(counts[each].mean(), 0)])
    headings = [
        "overrides",
        "budget",
        "binds in",
        "the bill in those",
        "comfort lost",
        "overrides made",
    ]
    return table(headings, rows, runs.method)
