"""The scenario that a fit writes."""

import tomllib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import eesim
from eesim_plugins.house.beliefs.band_hypotheses import LEARNED
from eesim_plugins.house.extending import Base, as_comments, quoted, toml_key
from eesim_plugins.house.fitting.fit import Fit

_ASSUMED_DISCOMFORT_PER_H = 0.5
_STEP_K = 2.0
_USUAL_HUMIDITY_PCT = 50.0


def scenario_text(fit: Fit, source: str, base: Base) -> str:
    """It has been checked. Agents that cannot work with these people are left out."""
    people = "\n".join(_people(fit, base.setting))
    unfit = list(_agents_that_cannot_run(people, base))
    lines = [*_heading(fit, source), "", f"extends = {quoted(base.spelled)}", people]
    if unfit:
        lines += ["", "[agents]  # these would ask what these people do not answer"]
        lines += [f"{toml_key(name)} = false" for name in unfit]
    for name in base.agents:
        if name not in unfit:
            lines += _thermostat(name, fit, base)
    text = "\n".join(lines) + "\n"
    try:
        eesim.read_scenario(tomllib.loads(text) | {"extends": base.absolute})
    except eesim.InputError as error:
        raise eesim.InputError(f"--extends: It cannot take fitted people. {error}") from None
    return text


def population_tables(fit: Fit, setting: Callable[[str], Any]) -> dict[str, Any]:
    """The same people and prior, to lay over a scenario that has these settings."""
    return tomllib.loads("\n".join(_people(fit, setting)))


def _heading(fit: Fit, source: str) -> Iterator[str]:
    count = f"{len(fit.votes):,} votes from {len(fit.people):,} people"
    yield f"# People fitted to {count} in {quoted(source)}."
    yield "#"
    yield "# Each fitted number has its standard error (se) beside it. Prices are not in any vote."
    yield from as_comments([*fit.votes.notes, *fit.notes])


def _people(fit: Fit, setting: Callable[[str], Any]) -> Iterator[str]:
    given = fit.parameters
    price = setting("user.utility.discomfort_per_h")
    if not isinstance(price, float):
        price = None if price else _ASSUMED_DISCOMFORT_PER_H
    humidities = fit.votes.humidity_pct[np.isfinite(fit.votes.humidity_pct)]
    humidity_pct = humidities.mean() if len(humidities) else _USUAL_HUMIDITY_PCT
    varying = list(_varying(fit))
    shared = list(_shared(fit))
    yield from ["", "[user]", 'allowed_queries = ["vote"]  # every preset inherits this']
    yield from ["", "[user.utility]  # each simulated person is drawn from these", 'kind = "band"']
    yield from [*varying, *shared]
    whence = "the votes' mean" if len(humidities) else "assumed"
    yield f"humidity_pct = {_number(humidity_pct)}  # {whence}"
    if price is not None:
        yield f"discomfort_per_h = {price!r}  # assumed: the loss at the band's edge"

    # A quadratic utility that loses the price at the median band's edge has this sum per degree.
    per_k = 4 * _STEP_K * (price or _ASSUMED_DISCOMFORT_PER_H) / (given.band_k / 2) ** 2
    yield ""
    yield "# People vote by their own band and noise. Agents are told only this cut and this"
    yield "# noise_sd, which suit the median person if a vote is taken as a sum of utilities."
    yield from ["[user.queries.vote]", "present_only = true", f"step_k = {_STEP_K}"]
    yield f"cut = {_number(per_k * given.band_k / 2)}"
    yield from ["", "[user.response]", 'kind = "constant"']
    yield f"noise_sd = {_number(per_k * given.noise_k)}"
    yield f"careless_chance = {_number(given.careless_chance)}  {_errors(fit, 'careless_chance')}"
    if setting("user.override.kind") in ("uncomfortable", "eesim:uncomfortable"):
        yield from ["", "[user.override]  # assumed: they set it as noisily as they feel it"]
        yield f"setpoint_sd_k = {_number(given.noise_k)}"

    yield from ["", "[prior.utility]  # whom every agent expects", 'kind = "band"']
    yield from (line.partition("  #")[0] for line in shared)
    yield from ["", "[prior.ranges]"]
    yield from (line.partition("  #")[0] for line in varying)
    for name in sorted((setting("prior.ranges") or {}).keys() - set(LEARNED)):
        yield f"{toml_key(name)} = false"


def _varying(fit: Fit) -> Iterator[str]:
    given = fit.parameters
    neutral = f"normal = [{given.neutral_c:.2f}, {_number(given.neutral_sd_k)}]"
    band = f"lognormal = [{_number(given.band_k)}, {_number(given.band_sigma)}]"
    noise = f"lognormal = [{_number(given.noise_k)}, {_number(given.noise_sigma)}]"
    link = f'follows = "band_k", correlation = {given.band_noise_correlation:.2f}'
    yield f"preferred_c = {{ {neutral} }}  {_errors(fit, 'neutral_c', 'neutral_sd_k')}"
    yield f"band_k = {{ {band} }}  {_errors(fit, 'band_k', 'band_sigma')}"
    errors = _errors(fit, "noise_k", "noise_sigma", "band_noise_correlation")
    yield f"noise_k = {{ {noise}, {link} }}  {errors}"


def _shared(fit: Fit) -> Iterator[str]:
    given = fit.parameters
    yield f"mood_share = {_number(given.mood_share)}  {_errors(fit, 'mood_share')}"
    yield f"mood_h = {_number(given.mood_h)}  {_errors(fit, 'mood_h')}"
    if not fit.has_slope:
        yield "bias = 0  # assumed: the slope on outdoor temperature"
        return
    outdoor_c = fit.votes.outdoor_c
    yield f"bias = {_number(given.outdoor_slope)}  {_errors(fit, 'outdoor_slope')}"
    yield f"usual_outdoor_c = {np.nanmean(outdoor_c):.1f}  # the votes' mean"
    limits_c = [int(np.floor(np.nanmin(outdoor_c))), int(np.ceil(np.nanmax(outdoor_c)))]
    yield f"adapts_within_c = {limits_c}  # the votes' range"


def _agents_that_cannot_run(people: str, base: Base) -> Iterator[str]:
    """Those that could, if the people answered every kind of query."""
    tables = tomllib.loads(people) | {"extends": base.absolute}

    def passes(name: str, overrides: dict[str, Any]) -> bool:
        try:
            eesim.read_scenario(tables, agents=[name], overrides=overrides)
        except eesim.InputError:
            return False
        return True

    for name in base.agents:
        asks = base.setting(f"agents.{toml_key(name)}.policy")
        if asks and not passes(name, {}) and passes(name, {"user.allowed_queries": False}):
            yield name


def _thermostat(name: str, fit: Fit, base: Base) -> Iterator[str]:
    """A thermostat that is set for other people would be no rival."""
    key = f"agents.{toml_key(name)}.controller"
    controller = base.setting(key)
    if controller["kind"].removeprefix("eesim:") == "thermostat":
        half_k = (controller["cool_c"] - controller["heat_c"]) / 2
        yield from ["", f"[{key}]  # centred on these people's neutral, and not tuned for them"]
        yield f"heat_c = {fit.parameters.neutral_c - half_k:.2f}"
        yield f"cool_c = {fit.parameters.neutral_c + half_k:.2f}"


def _errors(fit: Fit, *names: str) -> str:
    fitted = [fit.estimates[name] for name in names]
    return "# se " + ", ".join(f"{each.se:.2g}" for each in fitted if each is not None)


def _number(value: float) -> str:
    return repr(float(f"{value:.3g}"))
