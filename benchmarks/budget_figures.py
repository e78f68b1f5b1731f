"""Make the table and the figure of docs/budgets.md from the results of `household-budget`."""

import sys
from pathlib import Path

from household_figures import mean, row

import eesim

KEY = "agents.budgeted.controller.budget_per_month"
FIGURE = Path(__file__).parents[1] / "docs" / "images" / "comfort-by-budget.png"

if __name__ == "__main__":
    results = eesim.load(sys.argv[1])
    runs = results.runs.set_index([KEY.replace(".", "_"), "replication"])
    budgets = sorted(set(runs.index.get_level_values(0)))
    free = runs.loc[budgets[-1]]
    for budget in budgets:
        own, binds = runs.loc[budget], free["action_cost"] > budget
        bills = own["action_cost"][binds]
        within = ((bills / budget - 1).abs() <= 0.05).sum()
        lost = (free["comfort"] - own["comfort"]).mean()
        bill = mean(bills) if len(bills) > 1 else f"{own['action_cost'].mean():.1f} in all"
        row(budget, binds.sum(), bill, within, f"{lost:.0f}", f"{own['n_overrides'].mean():.1f}")
    results.figures.sweep(KEY, "comfort").savefig(FIGURE, dpi=150)
