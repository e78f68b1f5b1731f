"""How much of the gap between a prior and the true dynamics an agent recovers by learning."""

from studies.lab import Lab
from studies.text import code, mean, number, table

SETTLED_H = 336


def between(low, high):
    return {"uniform": [low, high]}


HOUSES = {
    "kind": "rc",
    "air_kwh_per_k": between(0.4, 1.6),
    "air_to_outdoors_kw_per_k": between(0.03, 0.15),
    "air_changes_per_h": between(0.2, 0.8),
    "gains_kw": between(0.3, 1.2),
    "windows_m2": {facing: between(0.3, 3) for facing in ("north", "east", "south", "west")},
    "masses": [
        {
            "c_kwh_per_k": between(3, 20),
            "to_air_kw_per_k": between(0.5, 3),
            "to_outdoors_kw_per_k": between(0.04, 0.2),
            "sun_share": between(0.3, 0.8),
            "walls_m2": {"up": between(0.3, 2)},
        }
    ],
}
AGENTS = {
    "known": {"preset": "omni", "dynamics": "known"},
    "learned": {"preset": "omni", "dynamics": "learned"},
    "prior": {"preset": "omni", "dynamics": {"kind": "learned", "learns": False}},
}


CASES = [
    ("household", "rates"),
    ("household", "setpoints"),
    ("household-fitted", "setpoints"),
]


def worth(lab: Lab) -> str:
    rows = []
    for people, control in lab.some(CASES):
        exact = {"ua": 0, "c": 0, "gains": 0}
        world = {"building": HOUSES, "control": control, "model_error": exact}
        scenario = {"extends": people, "reference": "known", "world": world}
        runs = lab.run(f"learning-{people}-{control}", scenario, AGENTS, 30)
        known, learned, prior = map(runs.of, AGENTS)
        errors = runs.results.metrics(name="dynamics.error_k")
        late_k = errors[errors["time_h"] > lab.size(SETTLED_H, 0)].groupby("agent")["value"].std()
        gains = known - prior, learned - prior, learned - known
        row = [code(people), control, *(mean(each, 2) for each in gains)]
        rows.append([*row, f"{number(late_k['learned'], 2)} against {number(late_k['prior'], 2)}"])
    headings = ["people", "control", "knowing", "learning", "learning less knowing"]
    return table([*headings, "a step's error after two weeks, K"], rows, runs.method)
