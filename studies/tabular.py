"""The two bundled scenarios of the world `tabular`."""

from studies.lab import DISCOUNTED, Lab
from studies.text import code, mean, number, table

QUICK = {"steps": 5}
PLACES = 5
DISCOUNT = 0.9


def detour(lab: Lab) -> str:
    runs = lab.run("detour", {"extends": "detour"}, ["optimal", "myopic"], 100, QUICK)
    rows = []
    for trip in runs.table["world_action_costs_to_ask"].unique():
        at = {"world_action_costs_to_ask": trip}
        staying = 1 / PLACES / (1 - DISCOUNT)
        going = 1 / PLACES - trip + DISCOUNT**2 / (1 - DISCOUNT)
        optimal, myopic = (
            mean(runs.of(each, DISCOUNTED, **at), 2) for each in ("optimal", "myopic")
        )
        asked = runs.of("optimal", "n_queries", **at).mean()
        rows.append([f"{trip:g}", number(max(staying, going)), optimal, f"{asked:g}", myopic])
    headings = ["y", "the best, in closed form", "`optimal`", "its queries", "`myopic`"]
    return table(headings, rows, runs.method)


def assistant(lab: Lab) -> str:
    agents = ["omni", "myopic", "no_questions", "always_asking", "after_each"]
    runs = lab.run("assistant", {"extends": "assistant"}, agents, 30, QUICK)
    rows = []
    for agent in agents:
        asked = runs.asked(agent)
        each = number(runs.of(agent, "query_cost").mean() / asked, 2) if asked else ""
        leads = [
            runs.of("myopic", DISCOUNTED) - runs.of(agent, DISCOUNTED),
            runs.of("myopic") - runs.of(agent),
        ]
        cells = map(mean, leads) if agent in agents[2:] else ("", "")
        reward = number(runs.of(agent, DISCOUNTED).mean())
        rows.append([code(agent), number(asked, 0), each, reward, *cells])
    headings = [
        "agent",
        "queries",
        "cost of each",
        "reward",
        "`myopic`'s lead",
        "the same, undiscounted",
    ]
    return table(headings, rows, runs.method)
