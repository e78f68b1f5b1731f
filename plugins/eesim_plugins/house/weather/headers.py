"""Which headers name the temperature of the air outdoors."""

import re

from eesim_plugins.files.records.headers import Evidence, made_of, words

UNITS = {
    "C": {"c", "degc", "celsius", "xb0c", "tempc", "tmpc", "ºc"},
    "F": {"f", "degf", "fahrenheit", "xb0f", "tempf", "tmpf", "ºf"},
    "K": {"k", "degk", "kelvin", "tempk"},
}

OTHER_KIND = re.compile(r"(?i)indoor|inside")

_TEMPERATURE = re.compile(
    r"temp|dry.?bulb|°\s?[cf]|celsius|fahrenheit"
    r"|\b(t.?2m|t.?air|t.?amb|t.?out|t.?ext|oat|tmp[cf]?|tdry)\b"
)
_OUTDOORS = {"outdoor", "outdoors", "outside", "ambient", "air"}
_WORDS = """
    t temp tmp temperature temperatures temperatur temperatura temperatuur température rature
    tair tamb tout text tdry oat dry bulb drybulb out ext amb
    external exterior luft aussen außen buiten aire weather site environment
    deg degree degrees m meter meters metre metres above ground at in of the
    hourly mean avg average instant observed measured value sensor
"""
_HARMLESS = _OUTDOORS.union(*UNITS.values(), _WORDS.split())
_OTHER = re.compile(
    r"dew|wet|room|apparent|feel|chill|soil|indoor|inside|(?<!above.)ground|surface|water|sea\b"
    r"|\bcell|module|\bsky|skin|daily|monthly|source|uncert|flag|quality|min(?!ute)|max"
    r"|temp\w*.in\b(?!\W+(deg|[cfk]\b|cel|fah|kel))|\bin.?temp"
)


def evidence(title: str) -> Evidence:
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", title).lower().replace("\\xb0", "°")
    said = words(title)
    has_unit = bool(said & set().union(*UNITS.values()))
    named = _TEMPERATURE.search(text) or (has_unit and said & {"t", *_OUTDOORS})
    if not named or _OTHER.search(text):
        return Evidence.NONE
    # A unit alone, as in "value (°C)", could be that of any temperature.
    more_than_unit = said & {"t", *_OUTDOORS} or _TEMPERATURE.search(
        re.sub("°|celsius|fahrenheit", "", text)
    )
    return Evidence.SURE if more_than_unit and made_of(title, _HARMLESS) else Evidence.POSSIBLE
