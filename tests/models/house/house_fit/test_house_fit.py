"""Fitting a building to its log."""

import json
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import building_logs as true
import eesim
from building_logs import saved, simulated_log
from eesim_plugins.house.extending import Base
from eesim_plugins.house.house_fit.equipment import equipment_of
from eesim_plugins.house.house_fit.fit import fit_house
from eesim_plugins.house.house_fit.forecasts import Forecasts
from eesim_plugins.house.house_fit.options import Known
from eesim_plugins.house.house_fit.outdoors import outdoors_of
from eesim_plugins.house.house_fit.scenario_text import scenario_text
from eesim_plugins.house.house_fit.steps import Steps
from eesim_plugins.house.house_fit.weather_file import given_weather
from eesim_plugins.house.logs.options import LogFile
from eesim_plugins.house.logs.reading import read_log
from samples import OUTSIDE

HOMES = OUTSIDE / "data" / "homes"


def fitted(log, name="log.csv", timing="after", **known):
    known = Known(**known)
    read = read_log(Path(saved(log, name)), LogFile(heat_timing=timing))
    return fit_house(read, known, given_weather(known))


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return fitted(simulated_log(), tmp_path_factory.mktemp("logs") / "log.csv")


def written(fit, base="household-fitted", out="house.toml"):
    Path(out).write_text(scenario_text(fit, "log.csv", Base(base, Path(out)), Path(out)))
    return eesim.read_scenario(out)


def test_it_recovers_a_building(plain):
    network = plain.estimate.house.network
    assert network.ua_kw_per_k == pytest.approx(true.UA_KW_PER_K, rel=0.02)
    assert network.c_kwh_per_k == pytest.approx([true.AIR_KWH_PER_K, true.MASS_KWH_PER_K], rel=0.05)
    assert network.to_air_kw_per_k[1] == pytest.approx(true.TO_AIR_KW_PER_K, rel=0.05)
    assert network.gains_kw.sum() == pytest.approx(true.GAINS_KW, abs=0.15)
    assert plain.check.miss(24).fitted_k < 0.1


def test_no_change_is_scored_on_the_last_quarter(plain):
    changes_k = simulated_log().indoor_c[359:].diff(12).dropna()
    miss = plain.check.miss(6)
    assert miss.forecasts == len(changes_k)
    assert miss.no_change_k == pytest.approx(np.sqrt((changes_k**2).mean()))


def test_the_checks_fit_does_not_see_the_last_quarter(plain):
    log = simulated_log()
    log.loc[360:, "indoor_c"] += np.linspace(0, 1, 120)
    other = fitted(log)
    assert other.check.estimate.scores.tolist() == plain.check.estimate.scores.tolist()
    assert other.check.miss(24).fitted_k > 2 * plain.check.miss(24).fitted_k


def test_a_forecast_uses_no_later_reading(plain):
    indoor_c = plain.history.indoor_c.copy()
    indoor_c[401:] = 40
    altered = Forecasts(plain.check.estimate.house, replace(plain.history, indoor_c=indoor_c))
    ahead = np.full(48, 400), np.arange(1, 49)
    assert altered.indoor_c(*ahead) == pytest.approx(plain.check.forecasts.indoor_c(*ahead))


def test_the_written_building_does_what_the_fitted_one_forecasts(plain, write):
    """The house is run by eesim's own loop, in the log's weather with no sun."""
    log = simulated_log()
    saved(log[["time", "outdoor_c"]].assign(dni=0.0, dhi=log.sun_wm2), "weather.csv")
    written(plain)
    weather = {"kind": "file", "path": "weather.csv"}
    overrides = {"world.weather": weather, "world.timezone": False, "hours": 96, "step_minutes": 30}
    overrides |= {"world.start": "2023-01-13T00:00", "replications": 1, "world.control": "rates"}
    steps = eesim.run(
        "house.toml", agents=["thermostat"], overrides=overrides, jobs=1, out="o"
    ).steps()
    # Diffuse light alone: a wall sees half the sky, and half of a ground that returns a fifth.
    sun = np.outer([0.6, 0.6, 0.6, 0.6, 1], log.sun_wm2[192:383]) / 1000
    history = replace(
        plain.history,
        indoor_c=steps.indoor_c.to_numpy(),
        outdoor_c=steps.outdoor_c.to_numpy()[:-1],
        sun_kw_per_m2=sun,
        output=steps.heat_kw.to_numpy()[None, :-1] / plain.estimate.house.stage_kw,
    )
    forecasts = Forecasts(plain.estimate.house, history)
    ahead = np.arange(1, 48)
    assert steps.indoor_c[145:].to_numpy() == pytest.approx(
        forecasts.indoor_c(np.full(47, 144), ahead), abs=0.03
    )
    assert np.ptp(steps.heat_kw[145:]) > 1


def test_run_times_give_the_ratio_of_two_machines_and_no_scale():
    log = simulated_log(true.both_ways, mean_c=16.0)
    heat_kw = log.pop("heat_kw")
    log["heat_s"] = 1800 * heat_kw.clip(lower=0) / true.HEATER_KW
    log["cool_s"] = -1800 * heat_kw.clip(upper=0) / true.COOLER_KW
    fit = fitted(log)
    sizes = equipment_of(fit)
    heater, cooler = sizes["capacity_kw"], sizes["cooling_capacity_kw"]
    assert cooler.value / heater.value == pytest.approx(true.COOLER_KW / true.HEATER_KW, rel=0.03)
    assert sorted(each.source[:6] for each in (heater, cooler)) == ["assume", "fitted"]
    scale = heater.value / true.HEATER_KW
    assert fit.estimate.house.network.ua_kw_per_k == pytest.approx(
        scale * true.UA_KW_PER_K, rel=0.05
    )


def test_the_command_fits_an_untidy_log_with_weather_from_a_file(cli):
    log = simulated_log(minutes=60, days=14)
    weather = log[["time", "outdoor_c", "sun_wm2"]].assign(time=log.time + pd.Timedelta(hours=6))
    saved(weather.rename(columns={"time": "time (UTC)", "sun_wm2": "ghi"}), "weather.csv")
    heat_s = 3600 * log.heat_kw.shift() / true.HEATER_KW
    log = pd.DataFrame({"time": log.time, "indoor_f": 32 + 1.8 * log.indoor_c, "heat_s": heat_s})
    log = log.drop(range(100, 130)).sample(frac=1, random_state=0)
    flags = ["--weather", "weather.csv", "--timezone", "America/Chicago", "--latitude", 40]
    flags += ["--capacity-kw", 9, "--format", "json", "--out", "fits/house.toml"]
    data = json.loads(cli("fit", "house", saved(log), *flags).stdout)
    assert data["heat_timing"] == "before"
    assert data["estimates"]["ua_kw_per_k"]["value"] == pytest.approx(true.UA_KW_PER_K, rel=0.05)
    for hours in ("1", "6", "24"):
        assert data["rmse_k"][hours] < 0.2 * data["no_change_rmse_k"][hours]
    assert Path("fits/house.forecasts.png").read_bytes().startswith(b"\x89PNG")
    tables = tomllib.loads(Path("fits/house.toml").read_text())
    assert tables["world"]["weather"] == {"kind": "file", "path": "../weather.csv"}
    assert (tables["hours"], tables["world"]["capacity_kw"]) == (334, 9)
    assert eesim.start("fits/house.toml", "thermostat").play().action_cost > 0


def test_the_user_of_a_large_building_pays_one_households_share(plain):
    log = simulated_log(minutes=60)
    large = written(fitted(log.assign(heat_kw=10 * log.heat_kw)), out="large.toml")
    assert large.setting("world.bill_share") == 0.1
    assert written(plain, "large.toml").setting("world.bill_share") == 1


@pytest.mark.parametrize("price", ["flat", {"kind": "file", "path": "prices.csv"}])
def test_a_share_of_the_bill_is_a_share_of_each_price(price):
    times = pd.date_range("2018-01-01", periods=48, freq="h")
    saved(pd.DataFrame({"time": times, "price_per_kwh": 0.2}), "prices.csv")
    overrides = {"hours": 3, "world.price": price, "world.start": "2018-01-01T06:00"}
    whole, part = (
        eesim.start("household", "thermostat", overrides=overrides | {"world.bill_share": share})
        .play()
        .action_cost
        for share in (1, 0.25)
    )
    assert part == pytest.approx(whole / 4)
    assert part > 0


def never(*_):
    return 0


def steadily(*_):
    return 4


def by_the_weather(indoor_c, target_c, outdoor_c):
    return 0.25 * (18 - outdoor_c)


def with_heat(change, log=None):
    log = simulated_log(minutes=60) if log is None else log
    return log.assign(heat_kw=change(log.heat_kw))


def unrelated(heat_kw):
    return np.random.default_rng(0).permutation(simulated_log(minutes=60).heat_kw)


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (lambda: simulated_log(never, 4), "never ran"),
        (lambda: simulated_log(steadily, 4), "hardly varies"),
        (lambda: simulated_log(by_the_weather, 4), "The weather explains"),
        (lambda: with_heat(lambda kw: kw * (kw.index > 200)), "before the last quarter"),
        (lambda: with_heat(unrelated, simulated_log(never, 10, 60, 14.0)), "has no effect"),
        (lambda: with_heat(lambda kw: -kw), "cooling negative"),
        (lambda: simulated_log(true.at_one_setpoint, 10, 15, unlogged_kw=0.5), "cannot tell"),
        (lambda: simulated_log()[:100], "needs 3 days"),
        (lambda: simulated_log()[::6], "180 min apart"),
        (lambda: with_heat(lambda kw: kw.where(kw.index % 8 < 6)), "unbroken stretches"),
        (
            lambda: simulated_log().assign(outdoor_c=np.nan),
            "no outdoor temperature. Give --weather",
        ),
    ],
)
def test_a_log_that_cannot_show_a_building_gets_no_fit(cli, log, cause):
    done = cli("fit", "house", saved(log()), "--out", "house.toml", "--heat-timing", "after")
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr
    assert not Path("house.toml").exists()


def outdoors(log, **known):
    known = Known(**known)
    read = read_log(Path(saved(log)), LogFile())
    return outdoors_of(read, Steps.of(read), known, given_weather(known), [])


def test_with_no_sun_a_log_in_utc_gets_its_noon_from_the_weather():
    log = simulated_log(minutes=60).drop(columns="sun_wm2")
    sun = outdoors(log.assign(time=log.time + pd.Timedelta(hours=7))).sun_w_per_m2
    assert sun[-1, :24].argmax() in (11, 12)


def test_a_typical_year_is_not_taken_for_the_weather_that_a_building_met():
    times = pd.date_range("2018", periods=1460, freq="6h")
    saved(pd.DataFrame({"time": times.strftime("%m %d %H"), "outdoor_c": 5}), "year.csv")
    known = {"weather": Path("year.csv"), "weather_option": ["time_format=%m %d %H"]}
    log = simulated_log()
    with pytest.raises(eesim.InputError, match="typical year"):
        outdoors(log.drop(columns="outdoor_c"), **known)
    assert outdoors(log, **known).outdoor_c[0] == pytest.approx(log.outdoor_c[:2].mean())


def test_a_fit_leaves_nothing_of_the_house_that_it_extends(plain, write):
    fresh = written(plain, out="fresh.toml").setting("world")
    write(
        "first.toml",
        """
        extends = "household-fitted"
        user.utility.discomfort_per_h = 2
        [world]
        cooling_cop = 9
        pump_lockout_c = 0
        building = { kind = "rc", air_changes_per_h = 5, windows_m2.up = 40, moisture_storage = 2 }
        """,
    )
    second = written(plain, "first.toml")
    assert second.setting("world") == fresh
    assert second.setting("user.utility.discomfort_per_h") == 2


@pytest.mark.parametrize("out", ["log.csv", "weather.csv", "."])
def test_it_never_replaces_its_inputs(cli, out):
    log = simulated_log()
    done = cli("fit", "house", saved(log), "--weather", saved(log, "weather.csv"), "--out", out)
    assert done.stderr.startswith(f"Error: --out {out}")


@pytest.mark.skipif(not HOMES.exists(), reason="the real logs are not here")
@pytest.mark.parametrize(("name", "most_k"), [("ochre_duluth_march", 0.35), ("ecobee_july", 0.7)])
def test_real_logs_are_forecast_six_hours_ahead(name, most_k):
    log = read_log(HOMES / f"{name}.csv", LogFile(heat_timing="after"))
    assert fit_house(log, Known()).check.miss(6).fitted_k < most_k
