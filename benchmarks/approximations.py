"""What planning in stages, and keeping a plan, cost an agent: paired runs with the exact planner.

python benchmarks/approximations.py output/approximations
"""

import sys
from pathlib import Path

import eesim

EXACT = {"world.planning.stage_minutes": 0, "world.planning.replan_h": 0}
KEPT = {"world.planning.replan_h": 6}
AGENTS = ["recommended", "omni", "no_questions"]
# The scenario, the building, step_minutes and hours.
CASES = [
    ("household", "one_mass", 60, 1000),
    ("household-fitted", "one_mass", 60, 1000),
    ("household", "one_mass", 15, 336),
    ("household-fitted", "rc", 60, 336),
    ("household-fitted", "rc", 15, 168),
]


def main(out, replications=20):
    for name, building, minutes, hours in CASES:
        scenario = {"extends": name, "step_minutes": minutes, "hours": hours}
        scenario |= {"replications": int(replications), "policy_value_every_steps": 0}
        scenario |= {
            "world": {"building": building},
        }
        scenario["variants"] = {"usual": KEPT, "exact": EXACT | {"agents.no_questions": False}}
        folder = Path(out) / f"{name}-{building}-{minutes}"
        runs = eesim.run(scenario, agents=AGENTS, out=folder, jobs=1, progress=False).runs
        rewards = runs.pivot(
            index="replication", columns=["variant", "agent"], values="total_reward"
        )
        usual = rewards["usual"]
        row = [f"`{name}`, `{building}`", f"{minutes} min, {hours} h"]
        for agent in AGENTS[:2]:
            gain = (usual[agent] - usual["no_questions"]).mean()
            lost = eesim.estimate(100 * (rewards["exact"][agent] - usual[agent]) / gain)
            row.append(f"{lost.mean:.1f}% ({lost.low:.1f} to {lost.high:.1f}) of {gain:.0f}")
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
