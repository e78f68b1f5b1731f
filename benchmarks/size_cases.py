"""Scenarios past each limit of the manual, and just inside, for `size_limits.py`."""

from collections.abc import Callable
from pathlib import Path

Case = str | Callable[[], str]
"""The text of a scenario. A function may first write other files in the working folder."""

HOUSE = 'extends = "quickstart"\n'
HOUSEHOLD = 'extends = "household"\n'
ALTERNATIVES = 'steps = 30\nworld.kind = "alternatives"\n'
KG = ALTERNATIVES + "agents.kg = {}\n"
UCB = ALTERNATIVES + "agents.ucb = {}\n"
REAL = ALTERNATIVES + 'world.outcomes = "real"\n'
CORRELATED = REAL + 'agents.a.belief = {kind = "correlated_table", prior_mean = 0, prior_sd = 1}\n'
OMNI = "hours = 100\nagents.omni = {}\n"
COMFORT = "hours = 100\nagents.a.belief = 'comfort'\n"


def lines(template: str, count: int) -> str:
    return "".join(template.replace("#", str(index)) + "\n" for index in range(count))


def tabular(states: int, actions: int, more: str = "world.prior.sd = 1\n") -> str:
    return (
        'steps = 10\nagents.myopic = {}\nworld.kind = "tabular"\n'
        f"world.states = {[f's{index}' for index in range(states)]}\n"
        f"world.actions = {[f'a{index}' for index in range(actions)]}\n"
        'world.transitions."*"."*" = "s0"\nworld.queries.q.weights = {s0 = 1}\n'
        f"user.response.fixed_sd = 1\n{more}"
    )


def people(count: int) -> str:
    return lines("world.prior.rewards.p# = {s0 = #}", count)


def optimal(queries: int) -> str:
    return tabular(2, 2, people(20)).replace("myopic = {}", "optimal.preset = 'optimal'") + (
        "world.queries.q.answer = 'comparison'\n"
        + lines("world.queries.q# = {weights = [0.0#1, 1], answer = 'comparison'}", queries)
        + "agents.optimal.query_budget.queries_per_run = 1000\n"
        + "agents.optimal.policy.most_beliefs = 1000000"
    )


def chain() -> str:
    for index in range(2000):
        Path(f"{index}.toml").write_text(f'extends = "{index + 1}.toml"')
    return 'extends = "0.toml"'


def categories() -> str:
    Path("table.csv").write_text("x,id\n" + lines("#,n#", 100_000))
    return UCB + 'world.table = {path = "table.csv", categories = "id"}'


def sweep(count: int) -> str:
    return f"sweep.seed = {list(range(count))}\n"


PAST: dict[str, Case] = {
    "step_minutes": HOUSE + "step_minutes = 0.002",
    "horizon_h": HOUSE + "world.planning.horizon_h = 1e8",
    "count": KG + "world.generator.count = 900000000",
    "features": KG + "world.generator.features = 200000",
    "evoi samples": HOUSE + "agents.gp_evoi.policy.samples = 800000000",
    "nested lists": "seed = " + "[" * 4000 + "]" * 4000,
    "nested tables": "world = " + "{a = " * 4000 + "1" + "}" * 4000,
    "dotted key": "a." * 100_000 + "a = 1",
    "dotted header": "[" + "a." * 4000 + "a]",
    "quoted dotted key": HOUSE + '"' + "sweep." * 100 + 'a" = 1',
    "long number": HOUSE + "hours = " + "9" * 5000,
    "number past a float": HOUSE + "hours = " + "9" * 400,
    "long list": lambda: HOUSE + "agents.recommended.policy.shifts = [" + "1," * 10_000_000 + "]",
    "large file": lambda: HOUSE + "#" * 150_000_000,
    "extends": chain,
    "keys": lambda: tabular(2, 2, people(60_000)),
    "agents": HOUSE + lines("agents.a#.controller = 'idle'", 20_000),
    "agent's name": HOUSE + f"agents.{'a' * 300}.controller = 'idle'",
    "sweep": lambda: HOUSE + sweep(500_000),
    "sweep x agents": HOUSE + sweep(10_000) + lines("agents.a#.controller = 'idle'", 100),
    "sweep x replications": HOUSE + sweep(10_000) + "replications = 1000",
    "sweep x values": HOUSE + sweep(10_000) + f"agents.recommended.policy.shifts = {[1] * 9000}",
    "long steps": HOUSE + "steps = 3\nstep_minutes = 1e300",
    "many hours in few steps": HOUSE + "hours = 1e9\nstep_minutes = 1e9",
    "one long step": HOUSE + "step_minutes = 1e10",
    "context": HOUSE + "world.contexts = [{hours = 1e300}]",
    "contexts": HOUSE + "world.contexts = [" + "{hours = 1}," * 20_000 + "]",
    "edges": HOUSE + "world.planning = {low_c = -1e9, high_c = 1e9, bucket_k = 1e7}",
    "thin buckets": HOUSE + "world.planning.bucket_k = 1e-320",
    "horizon x buckets": HOUSE + "world.planning = {horizon_h = 5000, bucket_k = 0.2}",
    "drawn horizon": HOUSE + "world.planning.horizon_h.lognormal = [24, 10]",
    "drawn buckets x evoi": HOUSE
    + "seed = 2\nreplications = 30\nagents.gp_evoi.policy.horizon_h = 2000\n"
    + "world.planning.bucket_k.choice = [2, 2, 2, 2, 2, 0.2]",
    "evoi horizon": HOUSE + "agents.gp_evoi.policy.horizon_h = 1e8",
    "evoi horizon x samples": HOUSE + "agents.gp_evoi.policy = {horizon_h = 500, samples = 90000}",
    "best_query samples": HOUSEHOLD + "agents.recommended.policy.samples = 800000000",
    "candidates": HOUSEHOLD + f"agents.recommended.policy.ages_h = {list(range(1, 5000))}",
    "candidates x samples": HOUSEHOLD + "agents.recommended.policy.samples = 90000",
    "month in seconds": 'extends = "household-budget"\nstep_minutes = 0.1',
    "max_per_step": HOUSE + "agents.gp_always.policy.max_per_step = 1000000000",
    "max_per_step x steps": HOUSE + "agents.gp_always.policy.max_per_step = 10000",
    "trees": HOUSE + "agents.rf_always.belief.trees = 100000000",
    "count x features": UCB + "world.generator = {count = 900000, features = 2000}",
    "drawn count": UCB + "replications = 50\nworld.generator.count.choice = [9, 9, 9, 900000000]",
    "count squared": KG + "world.generator.count = 900000",
    "kg samples": ALTERNATIVES + "agents.kg.policy.samples = 800000000",
    "joint draw": CORRELATED + 'agents.a.policy = "thompson"\nworld.generator.count = 50000',
    "categories": categories,
    "belief records": UCB + "world.generator.count = 900000\nrecord.beliefs_every_steps = 1",
    "states": tabular(100_000, 2),
    "states x actions": tabular(2000, 2000),
    "folded rewards": tabular(100, 1000, "world.prior.sd = 1\nworld.fold_actions = true"),
    "people x states": tabular(2000, 2, people(2000)),
    "most_beliefs": 'extends = "detour"\nagents.optimal.policy.most_beliefs = 1000000000000',
    "beliefs": optimal(30),
}

INSIDE: dict[str, Case] = {
    "1-minute steps": HOUSE + "step_minutes = 1",
    "1-minute household": HOUSEHOLD + "step_minutes = 1",
    "1-minute budget": 'extends = "household-budget"\nstep_minutes = 1',
    "ten years of 5 minutes": HOUSEHOLD + "step_minutes = 5\nhours = 87660",
    "longest run": OMNI.replace("100", "1000000") + "step_minutes = 1000000",
    "horizon": OMNI
    + "world.planning.horizon_h = 7700\n"
    + "agents.rf_always = {}\nagents.gp_always = {}",
    "buckets": OMNI + "world.planning = {low_c = 5, high_c = 45, bucket_k = 0.08, horizon_h = 49}",
    "evoi horizon": COMFORT + "agents.a.policy = {kind = 'evoi', horizon_h = 6700}",
    "evoi samples": "hours = 9\nagents.gp_evoi.policy.samples = 100000",
    "candidates": "hours = 300\nagents.recommended.policy.samples = 28\n"
    + f"agents.recommended.policy.shifts = {list(range(1000))}\n"
    + "agents.recommended.policy.kinds = ['value']\nagents.recommended.policy.ages_h = []",
    "best_query samples": "hours = 9\nagents.a.belief = 'gp'\n"
    + "agents.a.policy = {kind = 'best_query', samples = 5600}",
    "trees": "hours = 9\nagents.rf_always.belief = {trees = 10000, refit_every = 5}",
    "count": UCB + "world.generator = {count = 1000000, features = 10}",
    "features": ALTERNATIVES
    + "agents.kg = {}\nagents.recommended = {}\nworld.generator = {count = 3300, features = 3000}",
    "count squared": KG + "world.generator = {count = 100000, features = 3}",
    "joint draw": CORRELATED + 'agents.a.policy = "thompson"\nworld.generator.count = 5000',
    "belief records": UCB.replace("30", "3")
    + "world.generator.count = 830000\nrecord.beliefs_every_steps = 1",
    "states": tabular(3000, 2),
    "folded rewards": tabular(100, 50, "world.prior.sd = 1\nworld.fold_actions = true").replace(
        "{s0 = 1}", "{'s0/a0' = 1}"
    ),
    "people": tabular(100, 2, people(5000)),
}
