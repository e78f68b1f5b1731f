"""How clocks stand to the sun."""

_LEADS_H = (-1.5, 3.5)
"""How far a legal clock can be ahead of the sun: from north-east China to Alaska's summer."""


def solar_offset_h(longitude: float) -> float:
    """Of mean solar time from UTC."""
    return hours_apart(longitude / 15, 0)


def fits_longitude(utc_offset_h: float, longitude: float) -> bool:
    """Whether people at a longitude could keep a clock."""
    return _LEADS_H[0] <= hours_apart(utc_offset_h, solar_offset_h(longitude)) <= _LEADS_H[1]


def hours_apart(first_h: float, second_h: float) -> float:
    """Round the clock by the shorter way, from -12 to 12."""
    return (first_h - second_h + 12) % 24 - 12
