"""Lining a `past` table up with the trials that a journal has already, so that none counts twice.

The table is taken as `results()` at some earlier time, with whatever the user has added since.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from eesim_plugins.alternatives.experiments.past import Past
from eesim_plugins.alternatives.experiments.trials import Trial, Trials


def changes_from(past: Past, trials: Trials) -> dict[int, Trial]:
    """The trials that the table adds or changes, by position. It refuses a contradiction."""
    candidates = list(_earlier_tables(trials))
    fitting = [each for each in candidates if _first_conflict(past, trials, each) is None]
    if not fitting:
        row = _first_conflict(past, trials, candidates[0])
        assert row is not None
        raise past.table.error(
            f"It has {_describe(past.trials[row])}, where the journal has "
            f"{_describe(trials.rows[candidates[0][row]])}. Leave out past to go on from the "
            "journal, or name a new journal to go on from this table.",
            row=row,
        )
    positions = max(fitting, key=lambda each: _match_quality(past, trials, each))
    changes = {}
    for position, given in zip(positions, past.trials, strict=False):
        merged = _merged(trials.rows[position], given)
        if merged != trials.rows[position]:
            changes[position] = merged
    return changes | dict(enumerate(past.trials[len(positions) :], start=len(trials.rows)))


def _earlier_tables(trials: Trials) -> Iterator[list[int]]:
    """The positions of the rows that `results()` has now, and had before each cancellation."""
    shown = [position for position, each in enumerate(trials.rows) if not each.is_forgotten]
    yield shown
    for position in reversed(trials.cancelled):
        if trials.rows[position].is_forgotten:
            shown = sorted([*shown, position])
            yield shown


def _first_conflict(past: Past, trials: Trials, positions: Sequence[int]) -> int | None:
    for row, (position, given) in enumerate(zip(positions, past.trials, strict=False)):
        stored = trials.rows[position]
        if given.alternative != stored.alternative:
            return row
        if stored.result is not None and not given.is_open and given.result != stored.result:
            return row
    return None


def _match_quality(past: Past, trials: Trials, positions: Sequence[int]) -> tuple[bool, int]:
    """Best is a table that gives no forgotten trial a result, and then one with fewest new rows.

    Otherwise a repeat's result could count twice, or a cancelled trial come back as a new one.
    """
    pairs = list(zip(positions, past.trials, strict=False))
    revives = any(trials.rows[at].is_forgotten and row.result is not None for at, row in pairs)
    return not revives, len(pairs)


def _merged(stored: Trial, given: Trial) -> Trial:
    """A blank in the table may be older than what the journal knows."""
    notes = {**(stored.notes or {}), **(given.notes or {})}
    return replace(stored if given.is_open else given, notes=notes)


def _describe(trial: Trial) -> str:
    if trial.result is None:
        return f"{trial.alternative!r} with no result"
    return f"{trial.alternative!r} with the result {trial.result}"
