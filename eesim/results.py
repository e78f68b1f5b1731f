"""A results folder, opened: the way in to its tables, statistics, figures, report and replays."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from eesim.concepts.measure import Measure
from eesim.errors import InputError, suggest
from eesim.traces.layout import COLUMN_WIDTH_IN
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
        return self.analysis.runs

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

    def add_measure(
        self,
        name: str,
        function: Callable[..., Any],
        *,
        unit: str = "",
        better: Literal["higher", "lower"] | None = None,
        label: str = "",
    ) -> None:
        """Work out a number for each completed run, which then serves as any other measure does.

        It lasts as long as this object, and replaces an earlier one of that name. A function that
        raises, or gives anything but one finite number, is an `InputError` that names the run.

        Args:
            name: Its column in `runs` and in the summary.
            function: It gets one run's `steps`, and its `queries` if it takes a second argument.
            unit: As in `eesim.Measure`, and so are the next two.
            better: Which way is good, if either is.
            label: What tables and figures call it.

        >>> results.add_measure("length", lambda steps: len(steps), unit="h")
        >>> results.summary()["length"].tolist()
        [4.0, 4.0]
        """
        measure = Measure(function, unit=unit, better=better, label=label)
        self.analysis.add_measures({name: measure})
        if "runs" in vars(self):
            self.runs[name] = self.runs["run_id"].map(self.analysis.own[name].values)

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
            measure: A measure of the summary, such as `discounted_reward`; or the name of a logged
                metric, for its last value in each run.

        >>> pair = results.compare("gp_evoi", "idle", measure="discounted_reward")
        >>> pair[["agent", "baseline", "compared"]].values.tolist()
        [['gp_evoi', 'idle', 2]]
        """
        from eesim.analysis import comparisons

        self.analysis.find(measure)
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
        A logged metric's name gives its latest value.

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

    def break_even(
        self,
        agent: str | None = None,
        baseline: str | None = None,
        *,
        key: str | None = None,
        measure: str | None = None,
    ) -> "pd.DataFrame":
        """Where along a sweep two agents' means cross, with a row for each crossing.

        `break_even` is the key's value there, and NaN if nothing crosses. Its 95% interval is from
        `break_even_low` to `break_even_high`; an end is infinite if the sweep does not bound it.
        The agent's gain is clear at the swept values `clear_from` and `clear_to`, and at none
        outside them. `held` has the other swept keys, and `sentence` says it all in words.

        Args:
            agent: By default, each contender.
            baseline: By default, each agent that asks meets the best that does not, and each
                leader meets the next. A leader throughout meets every rival.
            key: By default, each swept key that has numbers.
            measure: As in `compare`.

        >>> prices = small | {"sweep": {"user.cost.fixed": [0, 1]}}
        >>> agents = ["idle", "gp_always"]
        >>> priced = eesim.run("quickstart", out="price", agents=agents, overrides=prices, jobs=1)
        >>> priced.break_even("gp_always", "idle")[["key", "compared"]].values.tolist()
        [['user.cost.fixed', 2]]
        """
        return self.analysis.break_even(agent, baseline, key, measure)

    def table(
        self,
        form: str = "markdown",
        *,
        measures: Names = None,
        baseline: str | None = None,
        baseline_variant: str | None = None,
        labels: Mapping[str, str] | None = None,
        order: Sequence[str] = (),
    ) -> str:
        """Each agent's means and intervals, as a table for a paper.

        Args:
            form: `markdown` or `latex`.
            measures: By default the headline, the regret, the queries and your own.
            baseline: This adds the paired differences in the first measure.
            baseline_variant: As in `compare`.
            labels: What to call agents, variants and measures. A measure's replaces its unit too.
            order: The agents to put first. The others follow by rank.

        >>> table = results.table(measures=["n_queries"], labels={"idle": "Off"}, order=["idle"])
        >>> table.splitlines()[2]
        '| Off | 0 |'
        """
        from eesim.analysis.markup import MARKUP
        from eesim.analysis.paper_table import paper_table

        if form not in MARKUP:
            raise InputError(f"There is no form '{form}'. {suggest(str(form), MARKUP)}")
        if isinstance(measures, str):
            raise InputError(f"measures must be a list, such as {measures.split(',')}.")
        for name in measures or ():
            self.analysis.find(name)
        naming = self.analysis.naming(labels or {}, order)
        by_variant = self.analysis.by_variant
        return MARKUP[form](paper_table(by_variant, measures, baseline, baseline_variant, naming))

    def methods(self) -> str:
        """A paragraph on how this study was made and analyzed, to start a paper's from.

        >>> "A run lasted 4 hours, in steps of 60 minutes." in results.methods()
        True
        """
        from eesim.analysis.methods import methods

        return methods(self.analysis)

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

    def paper_figures(
        self,
        *,
        width_in: float = COLUMN_WIDTH_IN,
        labels: Mapping[str, str] | None = None,
        order: Sequence[str] = (),
    ) -> "Figures":
        """As `figures`, at a column's width. Each has its title and notes in its `caption`.

        Args:
            width_in: In inches.
            labels: What to call agents, measures and swept keys.
            order: The agents to put first.

        >>> paper = results.paper_figures(labels={"idle": "Off"})
        >>> paper.curve("reward_accrued").savefig("reward.pdf")
        """
        from eesim.figures.catalogue import Figures

        return Figures(self.analysis, self.analysis.naming(labels or {}, order), width_in)

    def replay(self, run_id: str, *, beliefs_every_steps: int | None = None) -> "Replay":
        """Run one run again, in this process. That runs the folder's plugin files.

        Args:
            run_id: As in `runs`, or AGENT-REPLICATION if that names one run.
            beliefs_every_steps: How often to record the belief. 0 records none.

        >>> results.replay("gp_evoi-1").matches
        True
        """
        from eesim.replay.replay import Replay

        if self.manifest.is_real:
            raise InputError(f"{self.folder} is a journal's export. Real use cannot be replayed.")
        return Replay(self._stored, run_id, beliefs_every_steps)

    @cached_property
    def analysis(self) -> "Analysis":
        """What the commands print from. It is not part of the stable interface."""
        from eesim.analysis.study import Analysis

        return Analysis(self._stored)
