"""How much of the gap between a prior and the true dynamics an agent recovers by learning.

python benchmarks/learned_dynamics.py output/learned [REPLICATIONS] [SEED]
"""

import sys
from pathlib import Path

import eesim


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


def scenario(people, replications, seed, control="setpoints"):
    exact = {"ua": 0, "c": 0, "gains": 0}
    world = {"building": HOUSES, "control": control, "model_error": exact}
    world["planning"] = {"replan_h": 6}
    study = {"extends": people, "seed": seed, "replications": replications, "reference": "known"}
    return study | {"world": world, "agents": AGENTS, "policy_value_every_steps": 0}


def main(out, replications=30, seed=1):
    for people, control in CASES:
        study = scenario(people, int(replications), int(seed), control)
        folder = Path(out) / f"{people}-{control}"
        results = eesim.run(study, agents=list(AGENTS), out=folder, jobs=1, progress=False)
        rewards = results.runs.pivot(index="replication", columns="agent", values="total_reward")
        print(f"{people}, by {control}: known earns {rewards['known'].mean():.1f}")
        for better, worse in (("known", "prior"), ("learned", "prior"), ("known", "learned")):
            gap = eesim.estimate(rewards[better] - rewards[worse])
            print(f"  {better} - {worse}: {gap.mean:.2f} ({gap.low:.2f} to {gap.high:.2f})")
        means = rewards.mean() - rewards["prior"].mean()
        print(f"  recovered: {means['learned'] / means['known']:.0%}")
        errors = results.metrics(name="dynamics.error_k")
        late = errors[errors["time_h"] > 336].groupby("agent")["value"].std()
        print(f"  a step's error after two weeks, in K: {late.round(2).to_dict()}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
