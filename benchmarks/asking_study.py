"""The studies of docs/asking.md. Each part prints its table, and resumes where it stopped.

python benchmarks/asking_study.py OUT [PART...] [--votes FOLDER] [--uci FOLDER]
"""

import argparse
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
from household_figures import mean, ratio, row

import eesim

HERE = Path(__file__).parent
FITTED = {"extends": "household-fitted"}
OVERRIDES = {"on": {}, "off": {"user": {"override": False}}}
CHOOSING_SEED = 2
PRICES = (0.01, 0.05, 0.25, 1, 5)
RUN_AT = 0.05
"""The rules ignore the price, so each is run at this one and priced afterwards."""

BURSTS = {0: (1, 5, 10, 20, 40, 80), 4: (10, 20, 40), 12: (2, 3, 5, 10, 15, 20, 40)}
"""Their lengths, by the hours between votes."""
STEADY_H = (4, 12, 24, 72)
TRICKLES = ((20, 0, 8), (20, 0, 24), (10, 4, 24), (10, 4, 72), (5, 12, 168))
"""The burst's length, the hours between its votes, and the hours between later ones."""


def _timed(**options: float) -> dict:
    return {"preset": "recommended", "policy": {"kind": "timed_vote", **options}}


RIVALS = {
    "overrides_only": {},
    **{f"burst_{n}_by_{h}h": _timed(every_h=h, limit=n) for h, ns in BURSTS.items() for n in ns},
    **{f"every_{h}h": _timed(every_h=h) for h in STEADY_H},
    **{
        f"burst_{n}_by_{h}h_then_{later_h}h": _timed(burst=n, burst_every_h=h, every_h=later_h)
        for n, h, later_h in TRICKLES
    },
}


MYOPIC = {"payback_h": 150, "rest_h": 8, "optimism": 1, "may_wait": False, "tolerance": False}
"""The policy of release 0.3.0."""
CHANGES = {
    "without_waiting": {"policy": {"may_wait": False}},
    "without_tolerance": {"policy": {"tolerance": False}},
    "without_optimism": {"policy": {"optimism": 1}},
    "short_payback": {"policy": {"payback_h": 150}},
    "runs_of_answers": {"policy": {"kind": "runs_of_answers"}},
    "detours": {"controller": "detours"},
}


def _recommended(**changes: object) -> dict:
    return {"preset": "recommended", **changes}


class Study:
    def __init__(self, out: Path, jobs: int, votes: Path | None, uci: Path | None) -> None:
        self._out = out
        self._jobs = jobs
        self._votes = votes
        self._uci = uci

    def prices(self) -> None:
        for name, overrides in OVERRIDES.items():
            choosing = self.choosing(name)
            best = {price: rewards_at(choosing, price).mean().idxmax() for price in PRICES}
            rivals = {each: RIVALS[each] for each in (*best.values(), "overrides_only")}
            rules = self._runs(f"rules-{name}", FITTED | overrides, {"omni": {}, **rivals})
            for price, rival in best.items():
                ours = self._at_price(name, price)
                priced = rewards_at(rules, price)
                omni = priced["omni"]
                regret = omni - rewards_at(ours)["recommended"]
                rivals_regret = omni - priced[rival]
                never = omni - priced["overrides_only"]
                asked = f"{ours['n_queries'].mean():.1f}"
                against = rival, mean(rivals_regret), ratio(regret, rivals_regret)
                row(name, price, asked, mean(regret), *against, mean(never - regret))

    def dear(self) -> None:
        agents = {"omni": {}, "recommended": {}, "overrides_only": {}}
        for hours in (168, 1000):
            scenario = {"extends": "household", "hours": hours, "user": {"cost": {"fixed": 5}}}
            runs = self._runs(f"dear-{hours}", scenario, agents)
            _compare(hours, runs, "overrides_only")

    def claims(self) -> None:
        shared = {"replications": 100, "policy_value_every_steps": 0, "user.override": False}
        prices = {"household-fitted": {"user.cost.per_query": 0.1}, "household": {}}
        for scenario, price in prices.items():
            options = {"out": self._out / f"claims-{scenario}", "jobs": self._jobs}
            table = eesim.testing.gains(
                scenario, "recommended", limits=[4], overrides=shared | price, **options
            )
            print(scenario, table.round(1), sep="\n", flush=True)

    def wrong_priors(self) -> None:
        """The rival is chosen on these same runs, among the four best under the right prior."""
        leading = rewards_at(self.choosing("on")).mean().nlargest(4).index
        agents = {"omni": {}, "recommended": {}, **{name: RIVALS[name] for name in leading}}
        for name in ("smc", "cresh", "pakistan"):
            scenario = FITTED | {"user": {"utility": self._fitted(name)}}
            runs = self._runs(f"people-{name}", scenario, agents)
            _compare(name, runs, rewards_at(runs)[leading].mean().idxmax())

    def before(self) -> None:
        agents = {"omni": {}, "recommended": {}, "myopic": _recommended(policy=MYOPIC)}
        for name in ("household", "paper-1000", "paper-1500"):
            _compare(name, self._runs(f"before-{name}", {"extends": name}, agents), "myopic")

    def ablation(self) -> None:
        plugins = {"plugins": [str(HERE / "further_ahead.py")]}
        fitted = FITTED | plugins
        situations = {
            "fitted at 1": (fitted, {"per_query": 1}, list(CHANGES)),
            "fitted at 5": (fitted, {"per_query": 5}, ["without_tolerance"]),
            "household": ({"extends": "household"}, {}, list(CHANGES)[:4]),
        }
        for situation, (scenario, cost, names) in situations.items():
            agents = {"recommended": {}, **{n: _recommended(**CHANGES[n]) for n in names}}
            folder = "ablation-" + situation.replace(" ", "-")
            runs = self._runs(folder, scenario | {"user": {"cost": cost}}, agents)
            rewards = rewards_at(runs)
            asked = runs.groupby("agent")["n_queries"].mean()
            for name in names:
                more = f"{asked[name] - asked['recommended']:+.1f}"
                row(situation, name, mean(rewards["recommended"] - rewards[name]), more)

    def unseen(self, replications: int = 100) -> None:
        agents = {"omni": {}, "recommended": {}, "gp_evoi": {}}
        for who in range(10):
            scenario = {"extends": str(HERE / "unseen-people.toml"), "replications": replications}
            scenario["user"] = {"utility": {"who": who}}
            _compare(who, self._runs(f"unseen-{who}", scenario, agents), "gp_evoi")

    def alternatives(self) -> None:
        agents = {"recommended": {}, "one_trial": _recommended(policy={"runs": []})}
        for price in (0.003, 0.01):
            scenario = {"replications": 50, "user": {"cost": {"per_query": price}}}
            runs = pd.concat(
                self._runs(f"{name}-{price}", scenario | {"extends": name}, agents, self._uci)
                for name in ("kg-synthetic", "kg-uci")
            )
            runs["loss"] = runs["opportunity_cost"] + runs["query_cost"]
            losses = 1000 * runs.pivot_table("loss", "replication", "agent")
            asked = runs.groupby("agent")["n_queries"].mean().round(1).to_dict()
            gain = losses["one_trial"] - losses["recommended"]
            row(price, *map(mean, (losses["one_trial"], losses["recommended"], gain)), asked)

    def choosing(self, overrides: str) -> pd.DataFrame:
        scenario = FITTED | OVERRIDES[overrides] | {"seed": CHOOSING_SEED}
        return self._runs(f"choosing-{overrides}", scenario, RIVALS)

    def _at_price(self, overrides: str, price: float) -> pd.DataFrame:
        user = OVERRIDES[overrides].get("user", {}) | {"cost": {"per_query": price}}
        return self._runs(f"at-{price}-{overrides}", FITTED | {"user": user}, {"recommended": {}})

    def _fitted(self, name: str) -> dict:
        """The people of one set of votes."""
        path = self._out / f"{name}.toml"
        if not path.exists():
            words = ["fit", "people", self._votes / f"{name}.csv", "--out", path]
            subprocess.run([sys.executable, "-m", "eesim", *words], check=True, capture_output=True)
        return tomllib.loads(path.read_text())["user"]["utility"]

    def _runs(
        self, folder: str, scenario: dict, agents: dict[str, dict], data: Path | None = None
    ) -> pd.DataFrame:
        return eesim.run(
            {"replications": 100, "policy_value_every_steps": 0, **scenario, "agents": agents},
            out=self._out / folder,
            agents=list(agents),
            data=data,
            jobs=self._jobs,
            fail_fast=True,
            progress=False,
        ).runs


def rewards_at(runs: pd.DataFrame, price: float = RUN_AT) -> pd.DataFrame:
    """With a row for each replication and a column for each agent. Only rules can be repriced."""
    reward = runs["total_reward"] + runs["query_cost"] * (1 - price / RUN_AT)
    return runs.assign(reward=reward).pivot(index="replication", columns="agent", values="reward")


def _compare(name: object, runs: pd.DataFrame, rival: str) -> None:
    rewards = rewards_at(runs)
    ours, theirs = (rewards["omni"] - rewards[each] for each in ("recommended", rival))
    asked = runs.groupby("agent")["n_queries"].mean()["recommended"]
    row(
        name,
        f"{asked:.1f}",
        mean(ours),
        rival,
        mean(theirs),
        ratio(ours, theirs),
        mean(theirs - ours),
    )


PARTS = ("prices", "dear", "claims", "wrong_priors", "before", "ablation", "unseen", "alternatives")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--votes", type=Path, help="has smc.csv, cresh.csv and pakistan.csv")
    parser.add_argument("--uci", type=Path, help="has the files of kg-uci")
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    study = Study(given.out, given.jobs, given.votes, given.uci)
    for part in given.parts:
        print(part, flush=True)
        getattr(study, part)()
