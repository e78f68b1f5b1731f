"""What the readings of an `eesim.Sky` can be."""

SUNLIGHT = ("sun_w_per_m2", "direct_w_per_m2", "diffuse_w_per_m2")

LIMITS = dict.fromkeys(SUNLIGHT, (-50.0, 1800.0)) | {
    "cloud_pct": (0.0, 100.0),
    "dew_point_c": (-110.0, 70.0),
    "humidity_pct": (0.0, 110.0),
}
"""Instruments read a little under 0 W/m2 at night, and a little over 100% in fog."""
