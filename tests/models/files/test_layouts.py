"""Made-up rows in the layouts of real sources. Expected times come from pandas."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eesim
from eesim_plugins.house.prices.files import PriceFile
from eesim_plugins.house.weather.files import File
from samples import epw_text

ODD = Path(__file__).parent / "odd"
CHICAGO = "America/Chicago"
BERLIN = "Europe/Berlin"
HOUR = pd.Timedelta(hours=1)


def utc(series):
    return list(pd.DatetimeIndex(series.times) - (series.utc_offset_h or 0) * HOUR)


def span(first, count, zone="UTC", freq="h"):
    return pd.date_range(first, periods=count, freq=freq, tz=zone)


@dataclass
class Layout:
    """Row i holds the number i + 0.5, as `v`. Each refusal's words come with their options."""

    kind: type
    head: str
    row: object
    times: pd.DatetimeIndex
    asks: dict = field(default_factory=dict)
    foot: str = ""
    per: float = 1

    def text(self):
        row = self.row if callable(self.row) else self.row.format
        rows = [row(t=t, e=t + t_step(self), v=i + 0.5, i=i) for i, t in enumerate(self.times)]
        return "\n".join([self.head, *rows, self.foot])


def t_step(layout):
    return layout.times[1] - layout.times[0]


def count_of(t, minutes=60):
    return (t - t.normalize()) // pd.Timedelta(minutes=minutes) + 1


def is_repeat(t):
    return (t - HOUR).hour == t.hour


JULY = span("2021-07-13", 30)
US_AUTUMN = span("2024-11-03", 30, CHICAGO)
EU_AUTUMN = span("2024-10-27", 30, BERLIN)
EU_SPRING = span("2024-03-31", 30, BERLIN)
IN_UTC = {"timezone": "UTC"}
CELSIUS = {"unit": "C"}
MWH = {"unit": "MWh"}

LAYOUTS = {
    "dwd": Layout(
        File,
        "STATIONS_ID;MESS_DATUM;QN_9;TT_TU;RF_TU;eor",
        "        433;{t:%Y%m%d%H};    3;  {v};  80.0;eor",
        JULY,
        {"Set column": {"column": "TT_TU"}, "Set unit": CELSIUS, "Set timezone": IN_UTC},
    ),
    "knmi": Layout(
        File,
        "# HH : tijd (HH=uur, UT.12 UT=13 MET)\n# T : Temperatuur (in 0.1 graden Celsius)\n"
        "# TD : Dauwpunt\n\n# STN,YYYYMMDD,   HH,    T,   TD\n",
        lambda t, v, **_: f"  260,{t - HOUR:%Y%m%d}, {(t - HOUR).hour + 1},  {v * 10:.0f},   ",
        JULY,
        {"Set column": {"column": "T"}, "scale = 0.1": {"scale": 0.1}, "Set timezone": IN_UTC},
    ),
    "era5": Layout(
        File,
        "valid_time,d2m,t2m,skt,latitude,longitude",
        lambda t, v, **_: f"{t:%Y-%m-%d %H:%M:%S},270.1,{v + 273.15},290.2,52.5,13.5",
        JULY,
        {"Set timezone": IN_UTC},
    ),
    "hours since 1900": Layout(
        File,
        "time,temp_c",
        lambda t, v, **_: f"{(t - pd.Timestamp('1900-01-01T00:00Z')) // HOUR},{v}",
        JULY,
        {"time_origin": {"time_origin": "1900-01-01T00:00Z", "time_unit": "h"}},
    ),
    "pvgis": Layout(
        File,
        "Latitude (decimal degrees): 45.000\nLongitude (decimal degrees): 8.000\nmonth,year\n"
        "1,2018\n2,2007\ntime(UTC),T2m,RH,G(h),WS10m",
        "{t:%Y%m%d:%H%M},{v},80.1,0.0,1.2",
        JULY,
        {"Set unit": CELSIUS},
        foot="\nT2m: 2-m air temperature (degree Celsius)\nPVGIS (c) European Union, 2001-2024",
    ),
    "home assistant": Layout(
        File,
        "entity_id,state,last_changed",
        "sensor.out,{v},{t:%Y-%m-%dT%H:%M:%S}.000Z\nsensor.in,21,{t:%Y-%m-%dT%H:%M:%S}.000Z",
        JULY,
        {
            "Set column": {"column": "state"},
            "Set unit": CELSIUS,
            '"entity_id" = "sensor.out"': {"where": {"entity_id": "sensor.out"}},
        },
    ),
    "environment canada": Layout(
        File,
        "Longitude (x),Date/Time (LST),Year,Month,Day,Time (LST),Temp (°C),Temp Flag,"
        "Dew Point Temp (°C)",
        "-79.4,{t:%Y-%m-%d %H:%M,%Y,%m,%d,%H:%M},{v},,3",
        span("2021-07-13", 30, "Etc/GMT+5"),
        {None: {"timezone": "America/Toronto"}},
    ),
    "fmi": Layout(
        File,
        "Observation station,Year,Month,Day,Time [UTC],Air temperature [°C]",
        "Helsinki,{t.year},{t.month},{t.day},{t:%H:%M},{v}",
        JULY,
    ),
    "logger": Layout(
        File,
        '#,"Date Time, GMT + 0530","Temp, °C"',
        "{i},{t:%m/%d/%y %I:%M:%S %p},{v}",
        span("2021-07-13", 30, "Asia/Kolkata"),
    ),
    "day of the year": Layout(
        File,
        "Year,DOY,Hour,Tair (C)",
        "{t:%Y,%j,%H},{v}",
        JULY,
        {"time_format": {"time_column": [1, 2, 3], "time_format": "%Y %j %H"}},
    ),
    "energyplus output": Layout(
        File,
        "Date/Time,Environment:Site Outdoor Air Drybulb Temperature [C](Hourly)",
        lambda t, v, **_: f" {t - HOUR:%m/%d}  {(t - HOUR).hour + 1:02}:00:00,{v}",
        span("2018-12-31 01:00", 30),
        {"time_format": {"time_format": "%m/%d %H:%M:%S"}},
    ),
    "dots in the time": Layout(
        File,
        "date;time;temp_c",
        "{t:%d.%m.%Y;%H.%M.%S};{v}",
        JULY,
        {"time_column": {"time_column": [1, 2], "time_format": "%d.%m.%Y %H.%M.%S"}},
    ),
    "a standard offset over summer time": Layout(
        File,
        "Time Zone,1\ntime,temp_c",
        "{t:%Y-%m-%d %H:%M},{v}",
        EU_SPRING,
        {"daylight saving": {"timezone": BERLIN}},
    ),
    "a forecast's own time": Layout(
        File, "issued_utc,time,temp_c", "{e:%Y-%m-%d %H:%M},{t:%Y-%m-%d %H:%M},{v}", JULY
    ),
    "min and max": Layout(
        File, "Year,Month,Day,Hour,Min,Max,Temp C", "{t:%Y,%m,%d,%H},{i},40,{v}", JULY
    ),
    "digits that look like unix time": Layout(
        File,
        "time,temp_c",
        "{t:%y%m%d%H%M},{v}",
        JULY,
        {"time_format": {"time_format": "%y%m%d%H%M"}},
    ),
    "a year of two digits, last": Layout(
        File,
        "Month,Day,Year,Hour,temp_c",
        "{t:%m,%d,%y,%H},{v}",
        JULY,
        {None: {"time_column": [1, 2, 3, 4]}},
    ),
    "hours of the year": Layout(
        File,
        "Hour,temp_c",
        "{i},{v}",
        span("2018", 30),
        {"time_origin": {"time_origin": "2018-01-01", "time_unit": "h"}},
    ),
    "standard time by name in summer": Layout(
        File,
        "time,temp_c",
        "{t:%Y-%m-%d %H:%M} CST,{v}",
        span("2021-07-13", 30, "Etc/GMT+6"),
        {"CST": {"timezone": CHICAGO}},
    ),
    "sunrise": Layout(
        File, "date,sunrise,temp_c", "{t:%Y-%m-%d},06:{i:02},{v}", span("2021-07-13", 9, freq="D")
    ),
    "seconds into a day": Layout(
        File,
        "time,temp_c",
        lambda t, v, **_: f"{t.hour * 3600},{v}",
        span("2021-07-13 03:00", 18),
        {"time_origin": {"time_origin": "2021-07-13", "time_unit": "s"}},
    ),
    "seconds through a change of the clock": Layout(
        PriceFile,
        "time,$/kWh",
        lambda i, v, **_: f"{i * 3600},{v}",
        EU_SPRING,
        {"time_origin": {"time_origin": "2024-03-31", "time_unit": "s", "timezone": BERLIN}},
    ),
    "entso-e": Layout(
        PriceFile,
        '"MTU (CET/CEST)","Day-ahead Price [EUR/MWh]","Currency","BZN|DE-LU"',
        '"{t:%d.%m.%Y %H:%M} - {e:%d.%m.%Y %H:%M}","{v}","EUR"',
        EU_AUTUMN,
        {"Set timezone": {"timezone": BERLIN}},
        per=1000,
    ),
    "nord pool": Layout(
        PriceFile,
        "Delivery Start (CET);Delivery End (CET);NO1 Price (EUR);NO2 Price (EUR)",
        "{t:%d.%m.%Y %H:%M:%S};{e:%d.%m.%Y %H:%M:%S};{v};7",
        EU_SPRING,
        {"Set column": {"column": 3}, "Set unit": MWH, "Set timezone": {"timezone": BERLIN}},
        per=1000,
    ),
    "smard": Layout(
        PriceFile,
        "Datum von;Datum bis;Deutschland/Luxemburg [€/MWh] Originalauflösungen",
        lambda t, e, v, **_: f"{t:%d.%m.%Y %H:%M};{e:%d.%m.%Y %H:%M};{str(v).replace('.', ',')}",
        EU_AUTUMN,
        {"Set column": {"column": 3}, "Set timezone": {"timezone": BERLIN}},
        per=1000,
    ),
    "octopus": Layout(
        PriceFile,
        "value_exc_vat,value_inc_vat,valid_from,valid_to,payment_method",
        "1,{v},{t:%Y-%m-%dT%H:%M:%SZ},{e:%Y-%m-%dT%H:%M:%SZ},",
        span("2024-07-13", 30, freq="30min"),
        {"Set column": {"column": "value_inc_vat"}, "Set unit": {"unit": "cents/kWh"}},
        per=100,
    ),
    "aemo": Layout(
        PriceFile,
        "REGION,SETTLEMENTDATE,TOTALDEMAND,RRP,PERIODTYPE",
        "NSW1,{e:%Y/%m/%d %H:%M:%S},7000.5,{v},TRADE",
        span("2024-01-13", 30, "Etc/GMT-10", "5min"),
        {"Set unit": MWH, "Set timezone": {"timezone": "+10:00"}},
        per=1000,
    ),
    "elexon": Layout(
        PriceFile,
        "Settlement Date,Settlement Period,System Sell Price(£/MWh),Price(£/MWh)",
        lambda t, v, **_: f"{t:%d/%m/%Y},{count_of(t, 30)},3,{v}",
        span("2024-10-27", 60, "Europe/London", "30min"),
        {
            "period_minutes": {"period_minutes": 30},
            "Set timezone": {"timezone": "Europe/London"},
        },
        per=1000,
    ),
    "a short day numbered to 23": Layout(
        PriceFile,
        "Fecha;Hora;Precio (EUR/MWh)",
        lambda t, v, **_: f"{t:%Y-%m-%d};{count_of(t)};{v}",
        span("2024-03-30", 60, BERLIN),
        {"stamps": {"stamps": "end", "timezone": "Europe/Madrid"}},
        per=1000,
    ),
    "hour 25 as the repeated hour": Layout(
        PriceFile,
        "Date,Hour Ending,LMP ($/MWh)",
        lambda t, v, **_: f"{t:%Y-%m-%d},{25 if is_repeat(t) else t.hour + 1},{v}",
        US_AUTUMN,
        {"25 hours": {"timezone": CHICAGO}},
        per=1000,
    ),
    "pjm": Layout(
        PriceFile,
        "datetime_beginning_utc,datetime_beginning_ept,system_energy_price_rt,total_lmp_rt",
        lambda t, v, **_: f"{t:%Y-%m-%d %H:%M},{t - 4 * HOUR:%Y-%m-%d %H:%M},1,{v}",
        JULY,
        {"Set column": {"column": "total_lmp_rt"}, "Set unit": MWH},
        per=1000,
    ),
    "tenths of a cent": Layout(
        PriceFile,
        "time,price (tenths of cents/kWh)",
        lambda t, v, **_: f"{t:%Y-%m-%d %H:%M},{v * 10}",
        JULY,
        {"Set column": {"column": 2}, "Set scale": {"scale": 0.1}},
        per=100,
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_is_read_right_once_its_questions_are_answered(write, name):
    layout = LAYOUTS[name]
    options = {"path": write("f.csv", layout.text())}
    for message, answer in layout.asks.items():
        if message is not None:
            with pytest.raises(eesim.InputError) as refusal:
                layout.kind(**options).series()
            assert message in str(refusal.value)
        options |= answer
    series = layout.kind(**options).series()
    assert utc(series) == list(layout.times.tz_convert(None))
    assert series.values * layout.per == pytest.approx(np.arange(len(layout.times)) + 0.5)


MARKS = {
    "DSTFlag": lambda t: "Y" if is_repeat(t) else "N",
    "Repeated Hour Flag": lambda t: is_repeat(t),
    "is_dst": lambda t: int(bool(t.dst())),
    "Time Zone": lambda t: t.tzname(),
}


@pytest.mark.parametrize("title", MARKS)
@pytest.mark.parametrize("rows", [[0, 2, 1, 3, 4, 5], [0, 2, 3, 4, 5]], ids=["swapped", "alone"])
def test_a_mark_says_which_row_is_the_repeated_hour(write, title, rows):
    lines = [f"2024-11-03,{t.hour + 1:02}:00,{MARKS[title](t)}" for t in US_AUTUMN]
    prices = [0, 1, 2, 9, 4, 5]
    text = "".join(f"{lines[row]},{prices[row]}\n" for row in rows)
    path = write("p.csv", f"DeliveryDate,HourEnding,{title},$/kWh\n{text}")
    series = PriceFile(path=path, timezone=CHICAGO).series()
    assert utc(series) == list(US_AUTUMN[:6].tz_convert(None))
    assert series.values.tolist() == pytest.approx(prices)


def two_rows(write, titles):
    cells = ",".join(str(number + 1.5) for number in range(titles.count(",") + 1))
    return write("f.csv", f"time,{titles}\n2021-07-13 01:00,{cells}\n2021-07-13 02:00,{cells}\n")


NOT_THE_AIR = """GHI; value; Solar Radiation (W/m2); outdoor_lux; Ambient light; air_pressure;
    Outdoor CO2; attempts; Module temperature (C); supply_temp_c; Temperature setpoint; Td (°C);
    temp_in; Outdoor coil temp; Temperature anomaly; value (°C); temp_c,garden_temp_c"""
NOT_THE_PRICE_PAID = """export_price; Sell price (EUR/kWh); FeedInTariff; Einspeisung ct/kWh;
    terugleverprijs; FiT (c/kWh); Gas (EUR/MWh); gCO2/kWh; Exchange rate; Cost; value; Solar (kWh);
    Congestion price; price forecast; price,unit_load_cost"""


@pytest.mark.parametrize(
    ("kind", "unit", "titles"),
    [(File, "C", each.strip()) for each in NOT_THE_AIR.split(";")]
    + [(PriceFile, "kWh", each.strip()) for each in NOT_THE_PRICE_PAID.split(";")],
)
def test_a_column_is_not_taken_without_evidence(write, kind, unit, titles):
    with pytest.raises(eesim.InputError, match="Set column"):
        kind(path=two_rows(write, titles), unit=unit).series()


@pytest.mark.parametrize(
    ("kind", "unit", "titles"),
    [
        (File, "C", "GHI,T (°C)"),
        (File, "C", "Cell Temperature (C),Ambient Temperature (C)"),
        (File, "C", "temp_in,temp_out"),
        (File, "C", "dwpc,tmpc"),
        (File, "C", "RH,AIRTEMP"),
        (File, "C", "RH,Temperature in °C"),
        (File, "C", "indoor_c,outdoor_c"),
        (PriceFile, "kWh", "export_price,import_price"),
        (PriceFile, "kWh", "PriceArea,SpotPriceEUR"),
        (PriceFile, "kWh", "SettlementPointType,SettlementPointPrice"),
    ],
)
def test_a_header_that_names_it_is_evidence(write, kind, unit, titles):
    assert kind(path=two_rows(write, titles), unit=unit).series().values.tolist() == [2.5, 2.5]


TWO = "time,temp_c\n{},1\n{},2\n"
DATED = TWO.format("2021-07-13 01:00", "2021-07-13 02:00")
SECONDS = {"time_origin": "2018-01-01", "time_unit": "s"}
LABELLED = "time,{},{}\n2021-07-13 01:00,{label},1\n2021-07-13 02:00,{label},2\n"
REFUSED = [
    (PriceFile, LABELLED.format("channel", "c/kWh", label="feedIn"), {}, "set column = 3"),
    (PriceFile, "Export rates\n" + DATED.replace("temp_c", "p/kWh"), {}, "set column = 2"),
    (File, LABELLED.format("sensor", "temp_c", label="indoor"), {}, "says 'indoor'"),
    (File, LABELLED.format("unit", "temp", label="°F"), CELSIUS, "Its unit is F"),
    (PriceFile, LABELLED.format("unit", "price", label="EUR/kWh"), MWH, "Its unit is kWh"),
    (PriceFile, DATED.replace("temp_c", "cents/MWh"), {}, "money is cents"),
    (File, DATED.replace("_c", "").replace(",1", ",251").replace(",2\n", ",263\n"), {}, "tenths"),
    (File, "# local solar time\n" + DATED, {}, "solar time. Set timezone"),
    (File, "Times are LST\n" + DATED, {}, "mentions LST"),
    (File, "Timezone: +1\n" + DATED, {}, "mentions Timezone"),
    (File, DATED.replace("time", "time Etc/GMT+6"), {}, "Set timezone"),
    (File, DATED.replace(":00", ":00Z"), {"time_format": "%Y-%m-%d %H:%MZ"}, "mentions Z"),
    (File, DATED, {"time_format": "%d %d"}, "line 2: .* does not fit time_format"),
    (File, DATED, {"year": 2020}, "their own years"),
    (File, DATED.replace("2021", "9021"), {}, "year 9021"),
    (File, TWO.format(0, 1e18), SECONDS, "line 3, .* not between the years"),
    (File, TWO.format(0, 1), {"time_unit": "s"}, "together"),
    (File, TWO.format(0, 1), SECONDS | {"time_origin": "May"}, "not a date and time"),
    (File, TWO.format(0, 1), SECONDS | {"time_format": "%H:%M"}, "not both"),
    (File, "Month,Day,Hour,temp_c\n2,29,1,1\n2,29,2,1\n", {"year": 2021}, "no 29 February"),
    (PriceFile, "Month,Day,Hour,$/kWh\n7,1,1,1\n7,1,2,1\n", {}, "Set year"),
    (PriceFile, DATED.replace("temp_c", "$/MWh").replace(",2\n", ",-9999\n"), {}, "mark a gap"),
    (PriceFile, "Date,HE,$/MWh\n2024-07-03,24,1\n2024-07-03,25,1\n", {"timezone": CHICAGO}, "25th"),
    (
        PriceFile,
        "\n".join(f"{day}," + ",".join(f"{mark}{hour}" for hour in range(1, 25))
                  for day, mark in [("Date", "H"), ("2024-07-03", ""), ("2024-07-04", "")]),
        {},
        "a column for each hour",
    ),
]  # fmt: skip


@pytest.mark.parametrize(
    ("kind", "text", "options", "message"), REFUSED, ids=[r[3] for r in REFUSED]
)
def test_what_cannot_be_known_is_refused(write, kind, text, options, message):
    with pytest.raises(eesim.InputError, match=message):
        kind(path=write("f.csv", text), **options).series()


def test_an_epws_zone_is_its_ninth_value_whatever_follows():
    series = File(path=ODD / "epw_extra_location_field.epw").series()
    assert (series.utc_offset_h, series.longitude) == (-8, -118)


def test_an_epw_with_no_zone_asks_for_one(write):
    path = write("w.epw", epw_text([1, 2, 3]).replace("-6.0", ""))
    with pytest.raises(eesim.InputError, match=r"ninth value.*timezone"):
        File(path=path).series()
    assert File(path=path, timezone=CHICAGO).series().utc_offset_h == -6


def test_hourly_epw_records_close_their_hours_whatever_their_minute():
    series = File(path=ODD / "epw_minute_1.epw").series()
    assert utc(series) == list(span("2018-01-01 07:00", 48).tz_convert(None))


@pytest.mark.parametrize("minutes", [(0, 0), (1, 2), (60, 60)])
def test_data_periods_places_epw_records_whose_minutes_cannot(write, minutes):
    text = epw_text(range(8), per_hour=2, last_minute=minutes[1])
    series = File(path=write("w.epw", text.replace(",30,?", f",{minutes[0]},?"))).series()
    assert utc(series) == list(span("2017-01-01 06:30", 8, freq="30min").tz_convert(None))


def test_a_leap_day_that_is_left_out_repeats_the_28th():
    series = File(path=ODD / "epw_leap_year_without_29_feb.epw").series()
    assert utc(series) == list(span("2020-02-28 07:00", 72).tz_convert(None))
    assert series.values.tolist() == list(range(1, 25)) * 3
    assert "29 February is left out, and repeats the 28th" in series.notes


def test_the_price_paid_is_not_guessed_beside_an_export_price():
    options = {"path": ODD / "buy_and_sell.csv", "unit": "kWh"}
    with pytest.raises(eesim.InputError, match=r'Set column .*"unit_load_cost"'):
        PriceFile(**options).series()
    assert PriceFile(**options, column="unit_load_cost").series().values.mean() == pytest.approx(
        0.2
    )


def test_solar_time_goes_by_the_longitude():
    path = ODD / "nasa_power_solar_time.csv"
    assert utc(File(path=path).series())[0] == pd.Timestamp("2021-01-10 00:00")
    assert File(path=path, timezone="UTC").series().utc_offset_h == 0
    for zone in ("Europe/Madrid", "+01:00"):
        with pytest.raises(eesim.InputError, match=r"solar time.*world.timezone"):
            File(path=path, timezone=zone).series()


def test_a_day_of_25_hours():
    options = {"unit": "kWh", "timezone": CHICAGO, "day_first": False}
    series = PriceFile(path=ODD / "ercot_hour_25.csv", **options).series()
    assert utc(series) == list(US_AUTUMN[:29].tz_convert(None))
    assert series.values.tolist() == [*range(1, 26), 101, 102, 103, 104]


def test_tenths_of_a_degree():
    series = File(path=ODD / "knmi_tenths.txt", column="T", scale=0.1, timezone="UTC").series()
    assert utc(series) == list(span("2021-07-01 01:00", 48).tz_convert(None))
    assert series.values == pytest.approx(np.linspace(5, 19.1, 48))


@pytest.mark.parametrize(("options", "year"), [({}, 2018), ({"year": 2023}, 2023)])
def test_days_with_no_year(options, year):
    series = File(path=ODD / "pvwatts_no_year.csv", **options).series()
    assert utc(series) == list(span(f"{year}-07-01", 48).tz_convert(None))
    assert series.values.mean() == pytest.approx(12.05)


def test_a_whole_year_with_no_year_is_typical_and_has_no_summer_time(write):
    rows = "".join(f"{t.month},{t.day},{t.hour},{t.day}\n" for t in span("2018", 2920, freq="3h"))
    series = File(path=write("w.csv", "Month,Day,Hour,temp_c\n" + rows), timezone=CHICAGO).series()
    assert series.repeats
    assert utc(series) == list(span("2018-01-01 06:00", 2920, freq="3h").tz_convert(None))


def test_seconds_from_new_year():
    series = PriceFile(path=ODD / "seconds_from_new_year.csv", unit="kWh", **SECONDS).series()
    assert utc(series) == list(span("2018", 48, freq="15min").tz_convert(None))
    assert series.values.tolist() == [0.04] * 28 + [0.07] * 20
