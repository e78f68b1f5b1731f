"""Refusing sizes that are far past real use. docs/background/sizes.md lists the limits."""

import math

import eesim

MOST_PAIRED = 100_000
"""Alternatives, for a part that weighs each of them against all the others."""
MOST_SAMPLES = 100_000
_MOST_STEPS_AHEAD = 200_000
_MOST_LOOKAHEAD_NUMBERS = 25_000_000
_MOST_QUERIES = 1_000_000


def require_at_most(limit: int, amount: float, what: str, advice: str) -> None:
    """`what` is a clause with {} where the amount goes, and `advice` names the keys to change."""
    if round(amount, 3) > limit:
        shown = f"{amount:,.0f}" if amount < 1e15 else f"{amount:.3g}"
        raise eesim.InputError(f"{what.replace('{}', shown)}, and the limit is {limit:,}. {advice}")


def require_small_lookahead(
    shape: tuple[int, ...], timing: eesim.Timing, hours: float, key: str | None
) -> None:
    """Check a look of so many hours. `key` is the option that gives them, if there is one."""
    if not shape:
        return
    steps = max(hours / timing.step_h, 1)
    advice = f"Shorten {key}, or lengthen step_minutes" if key else "Lengthen step_minutes"
    looking = f"Looking {hours:g} h ahead would take"
    require_at_most(_MOST_STEPS_AHEAD, steps, f"{looking} {{}} steps", f"{advice}.")
    # Each step has the chances of moving along the first axis, besides a reward for each state.
    numbers = steps * (shape[0] ** 2 + math.prod(shape))
    require_at_most(
        _MOST_LOOKAHEAD_NUMBERS,
        numbers,
        f"{looking} {{}} numbers, on {' x '.join(map(str, shape))} buckets",
        f"{advice}, or widen world.planning.bucket_k or world.planning.indoor.bucket_k.",
    )


def require_few_queries(world: eesim.WorldInfo, per_step: int, limit: int | None = None) -> None:
    """For a policy that asks whenever it may. At one query a step, the limit on steps is enough."""
    if per_step > 1:
        count = min(world.timing.steps * per_step, math.inf if limit is None else limit)
        require_at_most(
            _MOST_QUERIES,
            count,
            "It could ask {} queries in a run",
            "Lower max_per_step, or shorten the run.",
        )
