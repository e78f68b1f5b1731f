"""The command `sample-data`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import eesim


def sample_data(
    out: Annotated[
        Path, Option(metavar="DIR", help="The folder to write in.", show_default="the present one")
    ] = Path(),
) -> None:
    """Write simulated votes and a simulated thermostat log, to try `fit` and `score` on."""
    from eesim_plugins.house.sample_data import log_csv, votes_csv

    files = {out / "simulated-votes.csv": votes_csv, out / "simulated-log.csv": log_csv}
    for path in files:
        if path.exists():
            raise eesim.InputError(f"{path} exists already. Remove it, or give another --out.")
    for path, text in files.items():
        eesim.write_file(path, text().encode())
        print(path)
