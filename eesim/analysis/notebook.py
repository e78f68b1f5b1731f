"""A study's summary as a notebook shows it."""

from collections.abc import Iterator
from html import escape

from eesim.analysis.study import Analysis
from eesim.analysis.summary import summary_of
from eesim.analysis.tables import TextTable, makeup_table, means_table

_MOST_VARIANTS = 12


def summary_html(analysis: Analysis) -> str:
    # The classes keep a notebook from reading the text between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(_parts(analysis))}</div>'


def _parts(analysis: Analysis) -> Iterator[str]:
    by_variant = analysis.by_variant
    for variant, paired_runs in list(by_variant.items())[:_MOST_VARIANTS]:
        finding = analysis.findings[variant]
        heading = "" if variant == "default" else f"<b>{escape(variant)}.</b> "
        yield f"<p>{heading}{escape(' '.join([finding.sentence, *finding.caveats]))}</p>"
        if paired_runs.agents:
            yield _table(means_table(paired_runs, summary_of(paired_runs)))
        if makeup := analysis.new_makeup[variant]:
            yield _table(makeup_table(makeup))
    if len(by_variant) > _MOST_VARIANTS:
        yield f"<p>These are the first of {len(by_variant)} variants. summary() has them all.</p>"


def _table(table: TextTable) -> str:
    def row(tag: str, cells: tuple[str, ...]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    head = row("th", tuple(table.columns))
    body = "".join(row("td", r) for r in table.rows)
    caption = f"<caption>{escape(table.caption)}</caption>"
    return f"<table>{caption}<thead>{head}</thead><tbody>{body}</tbody></table>"
