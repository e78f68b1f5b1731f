"""Price files, and the house's clock. Expected times come from pandas and zoneinfo."""

import numpy as np
import pandas as pd
import pytest

import eesim
from eesim_plugins.house.prices.files import PriceFile
from eesim_plugins.house.surroundings.clock import Clock
from eesim_plugins.house.surroundings.tariff import FromRecord
from samples import OUTSIDE, epw_text, study

CHICAGO = "America/Chicago"
ERCOT = OUTSIDE / "data" / "prices" / "ercot_real_time_2023.csv"
CHANGES = ["2023-03-11 20:00", "2023-11-04 20:00"]


def hours_from(local, count=30, zone=CHICAGO, freq="h"):
    return pd.date_range(local, periods=count, freq=freq, tz=zone)


def price_text(
    instants, form="%m/%d/%Y %I:%M:%S %p", header="Date (MM/DD/YYYY),Price ($/MWh),Zone"
):
    """Zone A's price counts the rows from -5. Zone B's is another."""
    rows = [f"{t:{form}},{i - 5},A\n{t:{form}},77,B" for i, t in enumerate(instants)]
    return "\n".join([header, *rows])


@pytest.fixture
def price(write):
    def price(text, **options):
        return {"kind": "file", "path": str(write("p.csv", text)), "where": {"Zone": "A"}} | options

    return price


@pytest.mark.parametrize("name", [CHICAGO, "Australia/Lord_Howe", "Europe/Dublin", "Asia/Kolkata"])
def test_a_zone_agrees_with_pandas(name):
    utc = pd.date_range("2006-01-01", "2008-01-01", freq="30min", tz="UTC")
    local, zone = utc.tz_convert(name).tz_localize(None), eesim.Zone.named(name)
    instants, walls = (t.to_numpy("datetime64[ms]") for t in (utc.tz_localize(None), local))
    assert (zone.local(instants) == walls).all()
    first, last = zone.instants(walls)
    assert (np.where(local.duplicated(), last, first) == instants).all()


@pytest.mark.parametrize("start", CHANGES)
@pytest.mark.parametrize("newest_first", [False, True])
def test_weather_in_utc_and_prices_in_clock_time_line_up(write, price, start, newest_first):
    instants = hours_from(start)
    utc = instants.tz_convert(None)
    rows = "".join(f"{time},{i}\n" for i, time in enumerate(utc))
    weather = {
        "kind": "file",
        "path": str(write("w.csv", "time,temp_c\n" + rows)),
        "timezone": "UTC",
    }
    header, *lines = price_text(instants).splitlines()
    prices = price("\n".join([header, *(lines[::-1] if newest_first else lines)]))
    world = {"weather": weather, "price": prices, "timezone": CHICAGO, "start": start}
    steps = study(overrides={"world": world, "agents.idle.controller": "idle"}).steps()
    assert list(steps.time_utc) == list(instants[:12])
    assert list(steps.time) == list(instants[:12].tz_localize(None))
    assert list(steps.outdoor_c) == list(range(12))
    assert list(steps.price_per_kwh) == [(i - 5) / 1000 for i in range(12)]


def test_a_repeated_hour_that_is_given_once_is_a_short_gap(price):
    lines = price_text(hours_from(CHANGES[1])).splitlines()
    options = price("\n".join(lines[:13] + lines[15:]), timezone=CHICAGO)
    series = PriceFile(**{k: v for k, v in options.items() if k != "kind"}).series()
    assert series.values * 1000 == pytest.approx(range(-5, 25))
    assert "1 missing ones interpolated" in series.notes


@pytest.mark.parametrize("start", CHANGES)
def test_clock_times_with_no_zone_are_not_taken_for_steady_ones(price, start):
    with pytest.raises(eesim.InputError, match=r"as a clock with daylight saving does.*timezone"):
        study(overrides={"world.price": price(price_text(hours_from(start))), "world.start": start})


def test_a_typical_year_in_standard_time_serves_a_house_on_summer_time(write, price):
    temperatures = np.arange(8760) % 24  # the reading at h + 1 o'clock, standard time
    weather = {"kind": "file", "path": str(write("w.epw", epw_text(temperatures, stitched=True)))}
    prices = price(price_text(hours_from("2023-07-01")))
    world = {"weather": weather, "price": prices, "timezone": CHICAGO, "start": "random"}
    steps = study(overrides={"world": world, "replications": 3}).steps()
    assert list(steps.outdoor_c) == list((steps.time.dt.hour - 2) % 24)
    hours = (steps.time - pd.Timestamp("2023-07-01")) / pd.Timedelta(hours=1)
    assert list(steps.price_per_kwh) == list((hours - 5) / 1000)


def test_a_tariff_and_the_agents_states_go_by_the_local_clock():
    world = {"weather": "austin", "timezone": CHICAGO, "start": CHANGES[0], "price": "peak"}
    results = study(["gp_always"], {"world": world})
    steps, queries = results.steps(), results.queries()
    assert list(steps.time.dt.hour) == [20, 21, 22, 23, 0, 1, 3, 4, 5, 6, 7, 8]
    assert list(steps.price_per_kwh == 2) == list(steps.time.dt.hour >= 6)
    assert list(queries.a_hour[:-1]) == list(steps.time.dt.hour[1:])


def test_a_climate_from_another_clock_is_lined_up(write):
    def actions(climate_zone, shift_h):
        times = pd.date_range("2018-01-01", periods=24 * 60, freq="h")
        cycle = 12 + 12 * np.cos((np.arange(len(times)) - 15) * np.pi / 12)
        frame = pd.DataFrame({"time": times + pd.Timedelta(hours=shift_h), "temp_c": cycle})
        climate = {"kind": "file", "path": str(write("c.csv", frame.to_csv(index=False)))}
        world = {"weather": "austin", "climate": climate | {"timezone": climate_zone}}
        return list(study(["omni"], {"world": world}).steps().policy_value.dropna())

    assert actions("UTC", 6) == actions(-6, 0) != actions("UTC", 4)


@pytest.mark.parametrize(
    ("header", "options", "per_kwh"),
    [
        ("time,EUR/MWh,Zone", {}, -0.005),
        ("time,price_per_kwh,Zone", {}, -5),
        ("time,Preis (ct/kWh),Zone", {}, -0.05),
        ("time,Hinta (snt/kWh),Zone", {}, -0.05),
        ("time,PriceCentsPerKWh,Zone", {}, -0.05),
        ("time,GBp/kWh,Zone", {}, -0.05),
        ("time,GBP/kWh,Zone", {}, -5),
        ("time,Mid-C price ($/kWh),Zone", {}, -5),
        ("time,bani/kWh,Zone", {"unit": "cents/kWh"}, -0.05),
        ("time,Price,Zone", {"unit": "MWh"}, -0.005),
    ],
)
def test_units(price, header, options, per_kwh):
    prices = price(price_text(hours_from("2018-03-05"), "%Y-%m-%d %H:%M", header), **options)
    assert study(overrides={"world.price": prices}).steps().price_per_kwh[0] == per_kwh


@pytest.mark.parametrize(
    "cells", [("$1,234.50", "($2.25)"), ("1.234,5 €", "-2,25 €"), ("1 234,5", "-2,25")]
)
def test_money_as_spreadsheets_show_it(write, cells):
    rows = "".join(
        f"2018-03-05 0{hour}:00;{cell};{zone}\n"
        for (hour, cell), zone in zip(enumerate(cells), ["a.", "A"], strict=True)
    )
    series = PriceFile(
        path=write("p.csv", "time;per kWh;zone\n" + rows), where={"zone": "A"}
    ).series()
    assert series.values.tolist() == [1234.5, -2.25]


def test_hours_that_close_their_period(price):
    rows = "".join(f"2018-03-05,{hour},{hour},A\n" for hour in range(1, 25))
    for header, options in [("Hour Ending", {}), ("Hour", {"stamps": "end"})]:
        prices = price(f"Date,{header},$/kWh,Zone\n{rows}", **options)
        assert list(study(overrides={"world.price": prices}).steps().price_per_kwh[:2]) == [1, 2]
    with pytest.raises(eesim.InputError, match='stamps = "end"'):
        study(overrides={"world.price": price(f"Date,Hour,$/kWh,Zone\n{rows}")})


@pytest.mark.parametrize("header", ["bani/kWh", "Consumption (kWh)"])
def test_a_column_that_may_not_be_whole_money_is_not_taken_for_it(write, header):
    path = write("p.csv", f"time,{header}\n2023-01-01,1\n2023-01-02,2\n")
    with pytest.raises(eesim.InputError, match=r"Set (unit|column)"):
        PriceFile(path=path).series()


@pytest.mark.parametrize("start", CHANGES)
@pytest.mark.parametrize("layout", ["read off", "counted", "intervals", "periods"])
def test_the_ends_of_periods_round_a_change_of_the_clock(write, start, layout):
    starts, quarter = hours_from(start, 48, freq="15min"), pd.Timedelta(minutes=15)
    header, stamp = {
        "read off": ("INTERVALENDTIME", lambda t: f"{t + quarter:%Y-%m-%d %H:%M}"),
        "counted": ("valid_to", lambda t: t.tz_localize(None) + quarter),
        "intervals": (
            "DeliveryDate,DeliveryHour,DeliveryInterval",
            lambda t: f"{t:%Y-%m-%d},{t.hour + 1},{t.minute // 15 + 1}",
        ),
        "periods": (
            "Period (start - end)",
            lambda t: f"{t:%Y-%m-%d %H:%M} - {t + quarter:%H:%M (%Z)}",
        ),
    }[layout]
    rows = "".join(f"{stamp(t)},{i}\n" for i, t in enumerate(starts))
    series = PriceFile(path=write("p.csv", f"{header},$/kWh\n{rows}"), timezone=CHICAGO).series()
    assert series.times.tolist() == list(starts.tz_convert("Etc/GMT+6").tz_localize(None))
    assert series.values.tolist() == list(range(48))


@pytest.mark.parametrize("stamps", ["start", "end"])
def test_hourly_prices_stay_hourly_in_a_file_that_turns_quarter_hourly(write, stamps):
    edges = pd.Timestamp("2025-09-30") + pd.to_timedelta(
        [*range(0, 480, 60), *range(480, 1500, 15)], "min"
    )
    frame = pd.DataFrame({"time": edges[1:] if stamps == "end" else edges[:-1], "$/kWh": range(75)})
    series = PriceFile(path=write("p.csv", frame.to_csv(index=False)), stamps=stamps).series()
    assert (series.times.tolist(), series.values.tolist()) == (list(edges[:-1]), list(range(75)))


def test_two_downloads_that_overlap_in_autumn_keep_both_hours(write):
    text = price_text(hours_from(CHANGES[1]))
    path = write("p.csv", f"{text}\n{text}")
    series = PriceFile(path=path, timezone=CHICAGO, where={"Zone": "A"}).series()
    assert series.values * 1000 == pytest.approx(range(-5, 25))


def test_the_forecast_follows_the_clock_through_a_change():
    instants = hours_from("2023-03-01", 400)
    steady = instants.tz_convert("Etc/GMT+6").tz_localize(None).to_numpy("datetime64[ms]")
    prices = (instants.hour == 17).astype(float)
    tariff = FromRecord(eesim.Series(steady, prices), 0, Clock(eesim.Zone.named(CHICAGO), -6))
    assert list(tariff.foreseen(steady[290:315], prices[290])) == list(prices[291:315])


def test_generated_weather_keeps_its_afternoons_on_any_clock():
    def outdoor(more):
        return list(study(overrides={"world": {"weather": "austin"} | more}).steps().outdoor_c)

    assert outdoor({"timezone": "Europe/Berlin"}) == outdoor({})


def test_prices_that_change_within_a_step_are_billed_as_they_come(price):
    text = price_text(hours_from("2018-03-05", 8, freq="15min"))
    heat = {"kind": "cycle", "actions": ["heat_60"]}  # 2 kW of electricity
    steps = study(
        overrides={"world.price": price(text), "hours": 2, "agents.idle.controller": heat}
    )
    assert list(steps.steps().action_cost) == pytest.approx([2 * -0.0035, 2 * 0.0005])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"where": {}}, 'where = { "Zone" = "A" }. That column has A, B'),
        ({"unit": "kWh"}, "Its unit is MWh, but unit says kWh"),
        ({"timezone": CHICAGO, "weather": "ramp"}, "Set world.timezone"),
        ({"start": "2018-03-06"}, "The price covers 2018-03-05 00:00 to 2018-03-06 06:00"),
    ],
)
def test_prices_that_cannot_be_used_say_why(price, change, message):
    world = {key: change[key] for key in change.keys() & {"weather", "start"}}
    options = {key: change[key] for key in change.keys() - world.keys()}
    world["price"] = price(price_text(hours_from("2018-03-05")), **options)
    with pytest.raises(eesim.InputError) as refusal:
        study(overrides={"world": world})
    assert message in str(refusal.value)


def test_a_start_that_the_clock_skips_is_refused():
    with pytest.raises(eesim.InputError, match="skip 2023-03-12 02:30"):
        study(overrides={"world": {"timezone": CHICAGO, "start": "2023-03-12T02:30"}})


def test_the_forecast_is_the_mean_of_the_last_seven_known_days():
    values = np.random.default_rng(0).normal(size=400)
    times = np.datetime64("2023-01-01", "ms") + np.arange(400) * np.timedelta64(1, "h")
    tariff = FromRecord(eesim.Series(times, values), known_ahead_h=3, clock=Clock())
    foreseen = tariff.foreseen(times[200:240], values[200])
    assert list(foreseen[:3]) == list(values[201:204])
    for hour in (204, 227, 228, 239):
        known = [values[h] for h in range(hour % 24, 204, 24)]
        assert foreseen[hour - 201] == pytest.approx(np.mean(known[-7:]))
    assert tariff.foreseen(times[:9], values[0])[-1] == values[0]  # with no past, the present price


@pytest.mark.parametrize("known_ahead_h", [0, 5])
def test_later_prices_change_nothing_until_they_are_known(write, known_ahead_h):
    def values(spike):
        frame = pd.DataFrame(
            {"time": pd.date_range("2018-03-04", periods=80, freq="h"), "$/kWh": 0.1}
        )
        frame.loc[33:, "$/kWh"] = spike  # from the run's step 9
        prices = {"kind": "file", "path": str(write("p.csv", frame.to_csv(index=False)))}
        world = {"price": prices | {"known_ahead_h": known_ahead_h}}
        return study(["omni"], {"world": world, "policy_value_every_steps": 1}).steps().policy_value

    assert (values(0.1) != values(-9)).argmax() == 9 - known_ahead_h


@pytest.mark.skipif(not ERCOT.exists(), reason="the real price file is not distributed")
def test_a_real_price_file_has_its_known_figures_and_drives_a_run():
    prices = {"kind": "file", "path": str(ERCOT), "unit": "MWh", "where": {"Zone": "LZ_AEN"}}
    world = {"weather": "austin", "price": prices, "timezone": CHICAGO, "start": CHANGES[0]}
    results = study(["omni"], {"world": world})
    told = results.manifest.variants["default"].notes[1]
    assert "8759 of 8759 rows" in told
    assert "mean 54.148, from -31.532 to 5467.07" in told
    assert "120 negative" in told
    rows = pd.read_csv(ERCOT).query("Zone == 'LZ_AEN'")
    by_clock = rows.set_index(pd.to_datetime(rows.Date, format="%m/%d/%Y %I:%M:%S %p")).Price
    steps = results.steps()
    assert list(steps.price_per_kwh) == list(by_clock[steps.time] / 1000)
