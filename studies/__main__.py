"""Measure the manual's figures that are stale, and write them into its pages.

It can be stopped at any time. The same command carries on, and repeats no finished run.
"""

import argparse
import importlib
import shutil
import sys
from pathlib import Path

from studies import pages, stamps
from studies.lab import ROOT, Lab, SkippedError


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m studies", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help="only these studies or figures, such as asking or asking.prices")
    add("--data", type=Path, help="the folder that holds the public data files, at any depth")
    add("--work", type=Path, default=ROOT / "output/figures", help="where the runs are kept")
    add("--jobs", type=int, help="worker processes; by default, all cores")
    add("--check", action="store_true", help="only list the stale figures")
    add("--again", action="store_true", help="also measure the figures that are not stale")
    add("--quick", action="store_true", help="try tiny studies, on a copy of the pages in WORK")
    return parser.parse_args()


def chosen(names: list[str], figures: list[pages.Figure]) -> list[pages.Figure]:
    found = []
    for name in names:
        matching = [each for each in figures if name in (each.name, each.study)]
        if not matching:
            studies = ", ".join(sorted({each.study for each in figures}))
            sys.exit(f"No page has the figure {name}. The studies are {studies}.")
        found += matching
    return found or figures


def main() -> int:
    given = arguments()
    work = given.work.resolve()
    root = ROOT
    if given.quick:
        root = work = work / "quick"
        shutil.copytree(ROOT / "docs", root / "docs", dirs_exist_ok=True)
        shutil.copy(ROOT / "README.md", root)
    figures = chosen(given.names, pages.figures_in(root))
    current = {study: stamps.stamp(study) for study in {each.study for each in figures}}
    if not (given.again or given.quick):
        figures = [each for each in figures if each.stamp != current[each.study]]
    if given.check:
        sys.stdout.writelines(f"{each.name}\n" for each in figures)
        return int(bool(figures))
    modules = {study: importlib.import_module(f"studies.{study}") for study in current}
    lab = Lab(work / "runs", root / "docs/images", given.data, given.jobs, given.quick)
    left = 0
    for figure in figures:
        print(f"{figure.name} ...", file=sys.stderr, flush=True)
        try:
            text = getattr(modules[figure.study], figure.function)(lab)
        except SkippedError as reason:
            print(f"{figure.name} is left as it was: {reason}", flush=True)
            left += 1
        else:
            pages.write(figure, text, current[figure.study])
            print(f"{figure.name} is in {figure.page}", flush=True)
    return int(left > 0 and not given.quick)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command carries on.")
