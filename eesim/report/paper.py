"""Writing the report's figures as PDF, for a paper."""

import io
import json
from pathlib import Path

from eesim.analysis.study import Analysis
from eesim.errors import InputError
from eesim.figures.catalogue import Figures
from eesim.report.figure_list import MOST_VARIANTS, study_figures, variant_figures
from eesim.traces.layout import CAPTIONS, PAPER, remove_drawn


def write_paper_figures(analysis: Analysis, figures: Figures) -> list[Path]:
    analysis.stored.require_whole()
    planned, _ = study_figures(analysis, figures)
    for paired_runs in list(analysis.by_variant.values())[:MOST_VARIANTS]:
        planned += variant_figures(analysis, figures, paired_runs)
    if not planned:
        raise InputError("No run was completed, so there is nothing to draw.")
    folder = analysis.stored.folder / PAPER
    contents = {}
    captions = {}
    for each in planned:
        figure = each.draw()
        buffer = io.BytesIO()
        figure.savefig(buffer, format="pdf", metadata={"CreationDate": None})
        contents[folder / f"{each.stem}.pdf"] = buffer.getvalue()
        captions[each.stem] = figure.caption
    try:
        remove_drawn(folder, ["pdf"])
        folder.mkdir(exist_ok=True)
        (folder / CAPTIONS).write_text(json.dumps(captions, indent=2) + "\n", "utf-8")
        for path, content in contents.items():
            path.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write the figures: {error.filename}: {error.strerror}.") from None
    return list(contents)
