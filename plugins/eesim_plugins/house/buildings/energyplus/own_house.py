"""A detached house of one storey and one zone, with a ducted heat pump. Its numbers are assumed."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from eesim_plugins.house.buildings.energyplus.idf import entry
from eesim_plugins.house.buildings.equipment import HEATING, MILD_COOLING, Equipment

UA_KW_PER_K = 0.24
C_KWH_PER_K = 7.0
GAINS_KW = 0.7
"""These three are what agents are told: round figures for the envelope below, without the sun."""

_LENGTH_M = 15.0
_WIDTH_M = 10.0
_HEIGHT_M = 2.6
_SILL_M = 0.9
_WINDOW_HEIGHT_M = 1.25
_WINDOWS_M2 = {"south": 7.0, "east": 4.0, "north": 5.0, "west": 4.0}

_AIR_M3_PER_S_KW = 0.054
"""400 cubic feet a minute for each ton."""
_LEAST_COIL_KW = 0.02
"""The engine takes no smaller one, so in its place one of this size is kept off."""
_WET_BULBS_C = (10.0, 19.4, 28.0)
"""Indoors. Cooling is rated at the middle one."""
_CAPACITY_PER_WET_BULB_K = 0.03
_NO_LOCKOUT_C = 100.0

_ENVELOPE = """
Building, House, 0, Suburbs, 0.04, 0.2, FullExterior, 25, 2;
GlobalGeometryRules, UpperLeftCorner, Counterclockwise, World;
ZoneAirHeatBalanceAlgorithm, AnalyticalSolution;
ShadowCalculation, PolygonClipping, Periodic, 5;
Zone, Home;
Schedule:Constant, On, , 1;
Schedule:Constant, Off, , 0;
ZoneControl:Thermostat, Thermostat, Home;

! Thickness in m, conductivity in W/m K, density in kg/m3, specific heat in J/kg K.
Material, Siding, MediumRough, 0.02, 0.12, 550, 1200, 0.9, 0.6, 0.6;
Material, Roofing, Rough, 0.02, 0.14, 700, 1200, 0.9, 0.7, 0.7;
Material, Studs and batts, Rough, 0.09, 0.043, 80, 1200;
Material, Loft insulation, Rough, 0.22, 0.046, 30, 900;
Material, Floor insulation, Rough, 0.13, 0.043, 60, 1200;
Material, Plasterboard, Smooth, 0.0127, 0.16, 800, 1090, 0.9, 0.5, 0.5;
Material, Screed, MediumRough, 0.05, 1.1, 2000, 900, 0.9, 0.6, 0.6;
Material, Wood, MediumSmooth, 0.03, 0.12, 550, 1400, 0.9, 0.6, 0.6;
WindowMaterial:SimpleGlazingSystem, Double glazing, 2.8, 0.35;
Construction, Wall, Siding, Studs and batts, Plasterboard;
Construction, Roof, Roofing, Loft insulation, Plasterboard;
Construction, Floor, Floor insulation, Screed;
Construction, Window, Double glazing;
Construction, Partition, Plasterboard;
Construction, Furniture, Wood;
InternalMass, Partitions, Partition, Home, , 250;
InternalMass, Furnishings, Furniture, Home, , 80;
! Light things follow the air within minutes, and fabrics store moisture.
ZoneCapacitanceMultiplier:ResearchSpecial, Contents, Home, 5, 15;

ZoneInfiltration:DesignFlowRate, Leaks, Home, On, AirChanges/Hour, , , , 0.5, 1, 0, 0, 0;
! People and appliances: 700 W of sensible heat, and 175 W of latent.
OtherEquipment, Gains, None, Home, On, EquipmentLevel, 875, , , 0.2, 0.3, 0;

ZoneHVAC:EquipmentConnections, Home, Equipment, Supply, Intake, Air, Return;
ZoneHVAC:EquipmentList, Equipment, SequentialLoad, AirLoopHVAC:UnitarySystem, Heat pump, 1, 1;
Curve:Linear, Level, 1, 0, 0, 2;
Curve:Linear, Cycling, 0.9, 0.1, 0, 1;
Curve:Biquadratic, Defrost, 0.15, 0, 0, 0, 0, 0, -100, 100, -100, 100;
"""


def idf(equipment: Equipment) -> str:
    return "".join([_ENVELOPE, *_surfaces(), *_machines(equipment), *_curves(equipment)])


def _surfaces() -> Iterator[str]:
    """The roof is level, and the floor lies over a vented crawl space."""
    corners = [(0.0, 0.0), (_LENGTH_M, 0.0), (_LENGTH_M, _WIDTH_M), (0.0, _WIDTH_M)]
    yield _surface("Roof", "Roof", [(x, y, _HEIGHT_M) for x, y in corners])
    yield _surface("Floor", "Floor", [(x, y, 0.0) for x, y in reversed(corners)])
    for k, (facing, window_m2) in enumerate(_WINDOWS_M2.items()):
        left = corners[k]
        right = corners[(k + 1) % 4]
        wall = f"{facing} wall"
        vertices = [(*left, _HEIGHT_M), (*left, 0.0), (*right, 0.0), (*right, _HEIGHT_M)]
        yield _surface(wall, "Wall", vertices)
        width_m = window_m2 / _WINDOW_HEIGHT_M
        margin_m = (math.dist(left, right) - width_m) / 2
        size = margin_m, _SILL_M, width_m, _WINDOW_HEIGHT_M
        yield entry("Window", f"{facing} window", "Window", wall, "", 1, *size)


def _surface(name: str, kind: str, vertices: Sequence[tuple[float, float, float]]) -> str:
    exposure = ("NoSun", "NoWind") if kind == "Floor" else ("SunExposed", "WindExposed")
    place = "Home", "", "Outdoors", "", *exposure, ""
    points = [value for vertex in vertices for value in vertex]
    return entry("BuildingSurface:Detailed", name, kind, kind, *place, len(vertices), *points)


def _machines(equipment: Equipment) -> Iterator[str]:
    """In the order of the air: fan, cooling coil, heating coil, backup."""
    heating_kw = equipment.capacity_kw
    cooling_kw = equipment.cooling_capacity_kw
    cooling_kw = heating_kw if cooling_kw is None else cooling_kw
    heating_air = _AIR_M3_PER_S_KW * max(heating_kw or equipment.backup_kw, _LEAST_COIL_KW)
    cooling_air = _AIR_M3_PER_S_KW * max(cooling_kw, _LEAST_COIL_KW)
    locks_out = equipment.heat_pump and equipment.as_installed
    pump_lockout_c = equipment.pump_lockout_c if locks_out else -_NO_LOCKOUT_C
    backup_lockout_c = equipment.backup_lockout_c if locks_out else _NO_LOCKOUT_C
    part_load = "Cycling" if equipment.heat_pump else "Level"
    defrost = ("OnDemand", "") if equipment.heat_pump else ("Timed", 0)
    yield f"""
Fan:OnOff, Fan, On, 0.4, 200, {max(heating_air, cooling_air)}, 0.8, 1, Intake, Blown;
Coil:Cooling:DX:SingleSpeed, Cooling coil, {_rating(cooling_kw, cooling_air)}, 0.75,
  {equipment.cooling_cop or equipment.cop}, {cooling_air}, , , Blown, Cooled,
  Cooling capacity, Level, Cooling input, Level, {part_load}, {-_NO_LOCKOUT_C};
Coil:Heating:DX:SingleSpeed, Heating coil, {_rating(heating_kw, heating_air)},
  {equipment.cop}, {heating_air}, , , Cooled, Heated,
  Heating capacity, Level, Heating input, Level, {part_load}, Defrost,
  {pump_lockout_c}, , 4.4, 0, , 0, ReverseCycle, {defrost[0]}, {defrost[1]};
Coil:Heating:Electric, Backup, On, 1, {1000 * equipment.backup_kw}, Heated, Supply;
AirLoopHVAC:UnitarySystem, Heat pump, Load, Home, None, On, Intake, Supply,
  Fan:OnOff, Fan, BlowThrough, Off,
  Coil:Heating:DX:SingleSpeed, Heating coil, 1,
  Coil:Cooling:DX:SingleSpeed, Cooling coil, No, 2, SensibleOnlyLoadControl,
  Coil:Heating:Electric, Backup,
  SupplyAirFlowRate, {cooling_air}, , , ,
  SupplyAirFlowRate, {heating_air}, , , ,
  SupplyAirFlowRate, 0, , , , , , ,
  200, {backup_lockout_c};
"""


def _rating(capacity_kw: float, air_m3_per_s: float) -> str:
    """A coil's schedule and watts."""
    schedule = "On" if capacity_kw >= _LEAST_COIL_KW else "Off"
    return f"{schedule}, {1000 * air_m3_per_s / _AIR_M3_PER_S_KW}"


def _curves(equipment: Equipment) -> Iterator[str]:
    """Multipliers on the rated capacity and input, as the other buildings have them."""
    unit = replace(
        equipment,
        capacity_kw=1.0,
        cooling_capacity_kw=None,
        backup_kw=0.0,
        pump_lockout_c=-math.inf,
    )
    cold_c = range(round(HEATING.outdoor_c[0]) + 1, round(HEATING.outdoor_c[-1]) + 1)
    heating = [unit.power(1.0, each) for each in cold_c]
    yield from _table("Heating capacity", [cold_c], [kw for kw, _ in heating])
    yield from _table("Heating input", [cold_c], [unit.cop * used / kw for kw, used in heating])

    hot_c = range(round(MILD_COOLING.outdoor_c[0]), round(MILD_COOLING.outdoor_c[-1]) + 1)
    cooling = [unit.power(-1.0, each) for each in hot_c]
    slope = _CAPACITY_PER_WET_BULB_K if equipment.heat_pump else 0.0
    factors = [1 + slope * (each - _WET_BULBS_C[1]) for each in _WET_BULBS_C]
    cop = unit.cooling_cop or unit.cop
    capacities = [-kw * factor for factor in factors for kw, _ in cooling]
    inputs = [cop * used / (-kw * factor) for factor in factors for kw, used in cooling]
    yield from _table("Cooling capacity", [_WET_BULBS_C, hot_c], capacities)
    yield from _table("Cooling input", [_WET_BULBS_C, hot_c], inputs)


def _table(name: str, axes: Sequence[Sequence[float]], values: Sequence[float]) -> Iterator[str]:
    """Straight between the points, and level beyond them. The last axis changes fastest."""
    names = [f"{name} axis {k}" for k in range(len(axes))]
    for axis, points in zip(names, axes, strict=True):
        yield entry("Table:IndependentVariable", axis, "Linear", "Constant", *[""] * 7, *points)
    yield entry("Table:IndependentVariableList", f"{name} axes", *names)
    yield entry("Table:Lookup", name, f"{name} axes", *[""] * 8, *values)
