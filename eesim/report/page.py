"""Writing the report and its figures."""

import base64
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import jinja2
import pandas as pd

from eesim.analysis.comparisons import from_leader
from eesim.analysis.findings import Finding, gist, overall
from eesim.analysis.measures import with_unit
from eesim.analysis.methods import methods
from eesim.analysis.paired_runs import PairedRuns
from eesim.analysis.study import Analysis
from eesim.analysis.summary import summary_of
from eesim.analysis.tables import (
    INTERVALS,
    TextTable,
    differences_table,
    makeup_table,
    means_table,
    with_intervals,
)
from eesim.errors import InputError
from eesim.figures.catalogue import Figures
from eesim.figures.style import render
from eesim.report.figure_list import MOST_VARIANTS, PlannedFigure, study_figures, variant_figures
from eesim.report.people import people_table
from eesim.report.questions import Exchange, first_questions
from eesim.report.real_use import real_use_tables
from eesim.report.viewer import viewer_of
from eesim.traces.layout import CAPTIONS, FIGURES, REPORT, SCENARIO, remove_report
from eesim.traces.manifest import Makeup
from eesim.traces.reading import Stored

_MOST_FAILURES = 50


@dataclass(frozen=True)
class _RenderedFigure:
    stem: str
    caption: str
    files: dict[str, bytes]

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.files["svg"]).decode()


@dataclass(frozen=True)
class _Section:
    paired_runs: PairedRuns
    finding: Finding
    summary: pd.DataFrame
    makeup: dict[str, Makeup]
    pictures: list[_RenderedFigure]
    questions: dict[str, list[Exchange]]
    people: list[TextTable]

    @property
    def tables(self) -> Iterator[TextTable]:
        if self.paired_runs.agents and not self.paired_runs.info.is_real:
            yield means_table(self.paired_runs, self.summary)
        if len(self.finding.leads):
            yield differences_table(
                self.finding.leads, self.paired_runs.headline, "all pairs of agents"
            )
        for name in self.paired_runs.own:
            if len(leads := from_leader(self.paired_runs, name)):
                yield differences_table(leads, self.paired_runs.own[name], "all pairs of agents")
        yield from self.people
        if self.makeup:
            yield makeup_table(self.makeup)

    @property
    def worst_runs(self) -> list[tuple[str, str]]:
        if self.paired_runs.info.is_real:
            return []
        rows = self.summary.dropna(subset="worst_run")
        return list(zip(rows["agent"], rows["worst_run"], strict=True))


@dataclass(frozen=True)
class _Failure:
    """The runs of one agent in one variant that ended in the same words."""

    variant: str
    agent: str
    message: str
    count: int
    run_id: str
    traceback: str


def write_report(analysis: Analysis, figures: Figures) -> Path:
    stored = analysis.stored
    stored.require_whole()
    sections = [
        _Section(
            paired_runs,
            analysis.findings[paired_runs.variant],
            summary_of(paired_runs),
            analysis.new_makeup[paired_runs.variant],
            _drawn(
                variant_figures(analysis, figures, paired_runs) if place < MOST_VARIANTS else ()
            ),
            first_questions(stored, paired_runs) if place < MOST_VARIANTS else {},
            _people(stored, paired_runs) if place < MOST_VARIANTS else [],
        )
        for place, paired_runs in enumerate(analysis.by_variant.values())
    ]
    planned, skipped_keys = study_figures(analysis, figures)
    across = _drawn(planned)
    failures = _failures(stored.runs)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    template = environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
    try:
        page = template.render(
            manifest=stored.manifest,
            lead=overall([section.finding for section in sections]),
            caveats=analysis.caveats,
            overview=_overview(sections),
            crossings=analysis.crossings(None, None),
            viewer=viewer_of(analysis, figures.palette),
            methods=methods(analysis),
            sections=sections,
            across=across,
            skipped_keys=skipped_keys,
            most_variants=MOST_VARIANTS,
            failures=failures[:_MOST_FAILURES],
            failed=sum(failure.count for failure in failures),
            more_failures=sum(failure.count for failure in failures[_MOST_FAILURES:]),
            scenario=(stored.folder / SCENARIO).read_text("utf-8"),
        )
        _store(stored.folder, page, [*across, *(p for each in sections for p in each.pictures)])
    except OSError as error:
        raise InputError(f"Cannot make the report: {error.filename}: {error.strerror}.") from None
    return stored.folder / REPORT


def _people(stored: Stored, paired_runs: PairedRuns) -> list[TextTable]:
    if paired_runs.info.is_real:
        return list(real_use_tables(stored))
    return list(filter(None, [people_table(stored, paired_runs)]))


def _drawn(planned: Iterable[PlannedFigure]) -> list[_RenderedFigure]:
    return [_RenderedFigure(each.stem, each.caption, render(each.draw())) for each in planned]


def _overview(sections: list[_Section]) -> TextTable:
    """Each variant's headline, for every agent."""
    rows = []
    for section in sections:
        paired_runs = section.paired_runs
        summary = section.summary
        name = section.paired_runs.headline.name
        cells = with_intervals(summary, name, summary["runs"] + summary["left_out"])
        found = dict(zip(summary["agent"], cells, strict=True))
        rows.append({agent: found[agent] for agent in paired_runs.info.agents})
    headlines = {with_unit(section.paired_runs.headline) for section in sections}
    # The spaces keep these headings apart from agents of the same names.
    columns = {" variant": [section.paired_runs.variant for section in sections]}
    if len(headlines) > 1:
        columns[" measure"] = [with_unit(section.paired_runs.headline) for section in sections]
    columns[" winner"] = [section.finding.winner or "no clear one" for section in sections]
    for agent in dict.fromkeys(agent for row in rows for agent in row):
        columns[agent] = [row.get(agent, "-") for row in rows]
    what = f"Mean {headlines.pop()}" if len(headlines) == 1 else "Means"
    return TextTable(
        f"{what}, over all replications unless fewer runs are given. {INTERVALS}", columns
    )


def _failures(runs: pd.DataFrame) -> list[_Failure]:
    failed = runs[runs["status"] == "failed"]
    failed = failed.assign(message=failed["error"].map(gist))
    groups = failed.groupby(["variant", "agent", "message"], sort=False)
    found = groups.agg(
        count=("run_id", "size"), run_id=("run_id", "first"), traceback=("error", "first")
    )
    return [_Failure(*row) for row in found.reset_index().itertuples(index=False)]


def _store(folder: Path, page: str, pictures: list[_RenderedFigure]) -> None:
    remove_report(folder)
    (folder / FIGURES).mkdir(exist_ok=True)
    captions = {picture.stem: picture.caption for picture in pictures}
    (folder / FIGURES / CAPTIONS).write_text(json.dumps(captions, indent=2) + "\n", "utf-8")
    for picture in pictures:
        for form, content in picture.files.items():
            (folder / FIGURES / f"{picture.stem}.{form}").write_bytes(content)
    (folder / REPORT).write_text(page, "utf-8")
