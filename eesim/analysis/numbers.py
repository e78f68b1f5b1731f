"""Numbers as a reader wants them."""

import math
from collections.abc import Callable, Iterable, Sequence


def formatter(values: Iterable[float], margins: Iterable[float] = ()) -> Callable[[float], str]:
    """One precision for a column: two digits of its least margin, and three or four of its most."""
    sizes = [abs(float(value)) for value in values if math.isfinite(value)]
    largest = max(sizes, default=0.0)
    least = min((margin for margin in margins if margin > 0), default=0.0)
    size = math.floor(math.log10(largest or least or 100))
    wanted = 1 - math.floor(math.log10(least)) if least else 3 - size
    decimals = max(0, 2 - size, min(wanted, 3 - size))
    if not least and all(each.is_integer() for each in sizes):
        decimals = 0
    form = f"z.{decimals}f" if decimals <= 7 and size < 10 else "z.3g"

    def write(value: float) -> str:
        if math.isnan(value):
            return "-"
        # A figure that is not zero must not be shown as zero.
        text = format(value, form)
        return text if float(text) or not value else format(value, ".1g")

    return write


def p_text(p_value: float) -> str:
    if math.isnan(p_value):
        return "-"
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def spanning(counts: Iterable[int]) -> str:
    """Such as "30", or "27 to 30"."""
    ordered = sorted(set(counts))
    return f"{ordered[0]} to {ordered[-1]}" if ordered[1:] else str(ordered[0])


def listed(names: Sequence[str], joint: str = "and") -> str:
    return f" {joint} ".join([", ".join(names[:-1]), names[-1]] if len(names) > 1 else names)
