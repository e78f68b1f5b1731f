"""A results folder, opened: the way in to its tables, statistics, figures, report and replays."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from eesim.errors import InputError
from eesim.traces.manifest import Manifest

if TYPE_CHECKING:
    import pandas as pd

    from eesim.analysis.study import Analysis
    from eesim.figures.catalogue import Figures
    from eesim.replay.replay import Replay

Filter = str | int | Sequence[str] | Sequence[int]
Names = Sequence[str] | None


class Results:
    """A study's results, or those of some of its `agents` and `variants`.

    The tables are pandas frames. Those that are methods take filters, as `column=value` or
    `column=[values]`, and read only the rows that pass them.

    Args:
        folder: The results folder. `eesim.run` and `eesim.load` open one for you.
        agents: Those to take. By default, all.
        variants: Those to take. By default, all.

    The examples below all use this study.

    >>> import eesim
    >>> small = {"hours": 4, "replications": 2}
    >>> record = {"record.beliefs_every_steps": 2, "record.events": True}
    >>> results = eesim.run(
    ...     "quickstart", agents=["idle", "gp_evoi"], overrides=small | record, jobs=1
    ... )
    """

    def __init__(self, folder: Path, agents: Names = None, variants: Names = None) -> None:
        from eesim.traces.reading import Stored

        self.folder = folder.absolute()
        self.manifest = Manifest.read(folder)
        self._stored = Stored(self.folder, self.manifest, agents, variants)

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        from eesim.analysis.notebook import summary_html

        return summary_html(self.analysis)

    @cached_property
    def runs(self) -> "pd.DataFrame":
        """A row per run, with its status, its settings and its totals.

        >>> results.runs["status"].tolist()
        ['ok', 'ok', 'ok', 'ok']
        """
        return self._stored.runs.copy()

    def steps(self, columns: Names = None, **filters: Filter) -> "pd.DataFrame":
        """A row per step of each completed run.

        Args:
            columns: Those to read. By default, all.
            **filters: The value, or the list of values, that a column must have.

        >>> results.steps(["time_h", "reward"], agent="idle", replication=0)["time_h"].tolist()
        [0.0, 1.0, 2.0, 3.0]
        """
        return self._stored.read("steps", columns, filters)

    def queries(self, columns: Names = None, **filters: Filter) -> "pd.DataFrame":
        """A row per query, with its cost and any answer.

        Args:
            columns: Those to read. By default, all.
            **filters: The value, or the list of values, that a column must have.

        >>> len(results.queries(["asked_h", "cost"], agent="idle", status="answered"))
        0
        """
        return self._stored.read("queries", columns, filters)

    def occupants(self, columns: Names = None, **filters: Filter) -> "pd.DataFrame":
        """A row per run and person, with their draws, comfort, queries and overrides.

        Args:
            columns: Those to read. By default, all.
            **filters: The value, or the list of values, that a column must have.

        >>> results.occupants(agent="idle")["occupant"].tolist()
        ['user', 'user']
        """
        return self._stored.read("occupants", columns, filters)

    def metrics(self, columns: Names = None, **filters: Filter) -> "pd.DataFrame":
        """A row per value that a component logged.

        Args:
            columns: Those to read. By default, all.
            **filters: The value, or the list of values, that a column must have.

        >>> logged = results.metrics(agent="gp_evoi", replication=[0, 1])
        """
        return self._stored.read("metrics", columns, filters)

    def beliefs(self, columns: Names = None, **filters: Filter) -> "pd.DataFrame":
        """Beliefs beside the truth, if `record.beliefs_every_steps` was set.

        Args:
            columns: Those to read. By default, all.
            **filters: The value, or the list of values, that a column must have.

        >>> believed = results.beliefs(["mean", "truth"], agent="gp_evoi", step=2)
        >>> errors = believed["mean"] - believed["truth"]
        """
        return self._stored.read("beliefs", columns, filters)

    def events(self, columns: Names = None, **filters: Filter) -> "pd.DataFrame":
        """A row per event, if `record.events` was set.

        Args:
            columns: Those to read. By default, all.
            **filters: The value, or the list of values, that a column must have.

        >>> results.events(agent="idle", replication=0)["agent"].unique().tolist()
        ['idle']
        """
        return self._stored.read("events", columns, filters)

    def summary(self) -> "pd.DataFrame":
        """A row per variant and agent, in order of `rank` on the world's headline measure.

        An agent's means take the `runs` that it completed, which `compared` counts too; its other
        replications are `left_out`. A measure's mean has its own name. That name with `_se` is its
        standard error, and with `_low` and `_high` its 95% interval, which is NaN where the runs
        cannot support one. With `_compared` it counts the runs that have a value: a regret has
        none where the reference failed. `worst_run` is where the agent fell furthest behind the
        others, and `made_of` names its parts and their plugins.

        >>> idle = results.summary().set_index("agent").loc["idle"]
        >>> print(idle["runs"], idle["n_queries"], idle["total_reward_low"])
        2 0.0 nan
        """
        from eesim.analysis.summary import summarise

        return summarise(self.analysis.by_variant.values())

    def compare(
        self,
        agent: str | None = None,
        baseline: str | None = None,
        *,
        baseline_variant: str | None = None,
        measure: str | None = None,
    ) -> "pd.DataFrame":
        """Paired differences in a measure, by default the headline.

        With two agents, the first less the second, in each variant. With only `baseline` or
        `baseline_variant`, all the rest less that. With nothing, every two agents in each variant.

        Args:
            agent: The agent from which the baseline is subtracted.
            baseline: The agent to subtract.
            baseline_variant: The variant in which to take the baseline. It goes without `agent`.
            measure: A measure of the summary, such as `discounted_reward`.

        >>> pair = results.compare("gp_evoi", "idle", measure="discounted_reward")
        >>> pair[["agent", "baseline", "compared"]].values.tolist()
        [['gp_evoi', 'idle', 2]]
        """
        from eesim.analysis import comparisons

        by_variant = self.analysis.by_variant
        if agent is not None:
            if baseline is None or baseline_variant is not None:
                raise InputError(
                    "Give two agents; or no agent, and a baseline or baseline_variant."
                )
            return comparisons.between(by_variant, agent, baseline, measure)
        if baseline is None and baseline_variant is None:
            return comparisons.all_pairs(by_variant, measure)
        return comparisons.against(by_variant, baseline, baseline_variant, measure)

    def findings(self) -> "pd.DataFrame":
        """A row per variant: the clear `winner` if any, the `sentence` and the `caveats`.

        >>> results.findings()["winner"].isna().tolist()  # two replications are too few
        [True]
        """
        import pandas as pd

        return pd.DataFrame(
            [
                (variant, each.winner, each.sentence, " ".join(each.caveats))
                for variant, each in self.analysis.findings.items()
            ],
            columns=["variant", "winner", "sentence", "caveats"],
        )

    def curve(
        self, name: str, variant: str | None = None, *, normalise: bool = True
    ) -> "pd.DataFrame":
        """Each agent's `mean`, `low` and `high` after so many `steps`, at `time_h`, in `unit`.

        The names are `reward_accrued`, `reward_per_hour`, `policy_value`, `query_cost`, and the
        world's own, such as `opportunity_cost`. The first three are normalised where they can be.

        Args:
            name: Which curve.
            variant: It may be left out if there is only one.
            normalise: Whether to divide by the reference agent's peak in each replication.

        >>> curve = results.curve("reward_accrued", normalise=False)
        >>> curve.loc[curve["agent"] == "idle", "steps"].tolist()
        [1, 2, 3, 4]
        """
        return self.analysis.curve(name, variant, normalise).frame

    def sweep(self, key: str) -> "pd.DataFrame":
        """The summary, with each variant's value of the key as `swept`, and the others `held`.

        Args:
            key: A key of the scenario's `sweep`, or `variant` for the named variants.

        >>> overrides = small | {"sweep": {"world.cop": [2, 3]}}
        >>> swept = eesim.run("quickstart", out="cop", agents=["idle"], overrides=overrides, jobs=1)
        >>> swept.sweep("world.cop")["swept"].tolist()
        [2, 3]
        """
        from eesim.analysis.sweeps import along

        return along(self.analysis.by_variant, key)

    @cached_property
    def figures(self) -> "Figures":
        """The report's figures, each as a method that gives a matplotlib figure.

        >>> results.figures.curve("reward_accrued").savefig("reward.png")
        """
        from eesim.figures.catalogue import Figures

        return Figures(self.analysis)

    def report(self) -> Path:
        """Write `report.html` and `figures/` in the folder, and give the page's path.

        >>> results.report().name
        'report.html'
        """
        from eesim.report.page import write_report

        return write_report(self.analysis, self.figures)

    def replay(self, run_id: str, *, beliefs_every_steps: int | None = None) -> "Replay":
        """Run one run again, in this process. That runs the folder's plugin files.

        Args:
            run_id: As in `runs`, or AGENT-REPLICATION if that names one run.
            beliefs_every_steps: How often to record the belief. 0 records none.

        >>> results.replay("gp_evoi-1").matches
        True
        """
        from eesim.replay.replay import Replay

        return Replay(self._stored, run_id, beliefs_every_steps)

    @cached_property
    def analysis(self) -> "Analysis":
        """What the commands print from. It is not part of the stable interface."""
        from eesim.analysis.study import Analysis

        return Analysis(self._stored)
