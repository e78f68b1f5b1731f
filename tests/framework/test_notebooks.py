"""Classes that are passed to eesim.run, from code that no worker can import."""

import importlib
import subprocess
import sys
import threading

import numpy as np
import pydantic
import pytest

import eesim
from samples import PLAIN, start, study

CELLS = """
import dataclasses, enum, functools
import numpy as np
import eesim

PEAK_C, NAMES = {peak_c}, {{"a", "b", "c"}}

class Side(enum.Enum):
    COLD = 2

@dataclasses.dataclass
class Shape:
    slope: float = 1.0

@functools.cache
def peak_c():
    return PEAK_C + len(NAMES) - 3

class Base(eesim.Utility):
    _shape: Shape = Shape()

    def __call__(self, states):
        return -self._shape.slope * np.abs(states["indoor_c"] - peak_c())

class Tent(Base):
    height: float = 0.0

    @functools.cached_property
    def twice(self):
        return Side.COLD.value * self.height

    def __call__(self, states):
        return self.twice + super().__call__(states)

overrides = {{"user.utility": Tent(height=5), "replications": 2}}
results = eesim.run({scenario!r}, out="o", jobs={jobs}, agents=["idle"], overrides=overrides)
print(*results.steps(step=0).utility, results.replay("idle-1").matches)
"""


def cells(peak_c, jobs):
    return CELLS.format(peak_c=peak_c, jobs=jobs, scenario=str(PLAIN))


def test_classes_with_no_source_run_in_workers_and_resume_after_a_restart(cli):
    def kernel(code):
        return subprocess.run([sys.executable], input=code, capture_output=True, text=True)

    done = kernel(cells(23, jobs=2))
    assert done.stdout == "7.0 7.0 True\n", done.stderr
    again = kernel("\n\n" + cells(23, jobs=2))
    assert "2 runs are stored already, and 0 are to be done" in again.stderr
    assert cli("run", "o/scenario.toml", "--out", "o").exit_code == 0
    assert cli("replay", "o", "idle-0").exit_code == 0


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 23,", "= 24,"),
        ("slope: float = 1.0", "slope: float = 2.0"),
        ("np.abs", "np.square"),
        ("COLD = 2", "COLD = 3"),
    ],
)
def test_a_change_to_anything_that_they_use_is_noticed(old, new):
    exec(cells(23, jobs=1), {"__name__": "__main__"})
    with pytest.raises(eesim.InputError, match=r"code of class Tent\.py has changed"):
        exec(cells(23, jobs=1).replace(old, new), {"__name__": "__main__"})


def test_running_and_replaying_leave_the_notebooks_own_class_alone():
    exec(cells(23, jobs=1), notebook := {"__name__": "__main__"})
    notebook["peak_c"] = lambda: 30
    assert notebook["Tent"]()(eesim.States(indoor_c=20.0)) == -10


class Steady(eesim.Controller):
    action: str = "heat_20"

    def act(self, view):
        return self.action


@pytest.mark.parametrize(
    ("plugins", "controller", "action"),
    [
        ([], Steady, "heat_20"),
        ([], {"kind": Steady, "action": "cool_40"}, "cool_40"),
        ([Steady], "Steady", "heat_20"),
        ({"steady": Steady}, "steady", "heat_20"),
    ],
)
def test_the_ways_of_naming_a_class(plugins, controller, action):
    overrides = {"agents.mine.controller": controller, "hours": 1}
    run = eesim.start(PLAIN, "mine", overrides=overrides, plugins=plugins)
    assert type(run.parts[1].controller) is Steady
    results = eesim.run(PLAIN, jobs=1, agents=["mine"], overrides=overrides, plugins=plugins)
    assert list(results.steps().action) == [action] == [run.play().steps[0].action]


def test_instances_can_be_swept_and_an_installed_class_keeps_its_name():
    from eesim_plugins.general.people.costs import ConstantCost

    sweep = {"sweep": {"agents.asker.controller": [Steady(), Steady(action="off")]}}
    results = study(["asker"], sweep | {"user.cost": ConstantCost(per_query=3), "hours": 1})
    assert list(results.steps().action) == ["heat_20", "off"]
    assert list(results.runs.user_cost_kind) == ["constant"] * 2


def test_what_cannot_be_sent_is_named_before_any_run():
    lock = threading.Lock()

    class Locked(Steady):
        def act(self, view):
            with lock:
                return "off"

    with pytest.raises(
        eesim.InputError, match=r"Locked uses something .*lock.* Make it in `setup`"
    ):
        study(overrides={"agents.idle.controller": Locked})
    with pytest.raises(eesim.InputError, match="is no plugin class"):
        start(overrides={"user.utility": np.ndarray})


def test_results_show_as_a_table_with_names_as_text():
    results = study(["omni", "<b>x"], {"replications": 2, "agents.<b>x.controller": "idle"})
    page = results._repr_html_()
    assert "<td>&lt;b&gt;x</td><td>2</td>" in page
    assert "<b>x" not in page


USES_MODULES = """
import eesim, knobs

class Level(eesim.Utility):
    def __call__(self, states):
        import extra
        return knobs.LEVEL + extra.LEVEL + scale.by

def scale(): pass
"""


@pytest.mark.usefixtures("quick_workers")
def test_ones_own_modules_count_as_they_are_now_and_not_as_on_disk(write, monkeypatch, tmp_path):
    def level(**options):
        overrides = {"user.utility": cells["Level"], "hours": 1}
        return eesim.run(PLAIN, overrides=overrides, rerun="changed", **options).runs.comfort[0]

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    write("knobs.py", "LEVEL = 1")
    write("extra.py", "LEVEL = 10")
    exec(USES_MODULES, cells := {"__name__": "__main__"})
    cells["scale"].by = 0
    assert level(jobs=1) == 11
    cells["knobs"].LEVEL = 2
    assert level(jobs=2) == 12
    cells["scale"].by = 100
    assert level(jobs=1) == 112
    write("extra.py", "LEVEL = 200")
    assert level(jobs=1) == 302
    importlib.import_module("extra")
    write("extra.py", "LEVEL = 2000")
    with pytest.raises(eesim.InputError, match=r"extra\.py has changed since this process"):
        level(jobs=1)
    importlib.reload(sys.modules["extra"])
    assert level(jobs=1) == 2102


def test_a_module_edited_between_its_import_and_the_first_study_is_refused(write, monkeypatch):
    monkeypatch.syspath_prepend(write("early.py", "LEVEL = 1").parent)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    importlib.import_module("early")
    write("early.py", "LEVEL = 22")

    class Early(eesim.Utility):
        def __call__(self, states):
            import early

            return early.LEVEL

    with pytest.raises(eesim.InputError, match=r"early\.py has changed since this process"):
        study(overrides={"user.utility": Early})


def test_another_class_extends_a_folder_and_results_notice_being_replaced():
    class Off(eesim.Controller):
        def act(self, view):
            return "off"

    def run(agents, **options):
        overrides = {f"agents.{name}.controller": part for name, part in agents.items()}
        return eesim.run(PLAIN, agents=list(agents), overrides=overrides, jobs=1, **options)

    first = run({"a": Steady})
    assert len(run({"a": Steady, "b": Off}).runs) == 2
    assert set(first.steps().action) == {"heat_20"}
    run({"a": Off, "b": Off}, rerun="changed")
    with pytest.raises(eesim.InputError, match="Load it again"):
        first.steps()


class Band(eesim.Options):
    low: float = 20.0


class Odd(Steady):
    band: Band = Band()
    table: dict[str, float] = {"a": 1}
    flag: bool | None = True
    celsius: float = 20.0
    _weight: float = 0.0

    @pydantic.field_validator("celsius")
    @classmethod
    def from_fahrenheit(cls, value):
        return (value - 32) / 1.8


def changed(name, value):
    setattr(part := Odd(), name, value)
    return part


@pytest.mark.parametrize(
    "part",
    [
        changed("weights", np.ones(3)),
        changed("_weight", 7.0),
        Odd(table={"b": 2}),
        Odd(flag=None),
        Odd(celsius=77),
    ],
)
def test_an_instance_that_its_options_would_not_rebuild_is_refused(part):
    with pytest.raises(eesim.InputError, match="Each run makes its own Odd"):
        start(overrides={"agents.idle.controller": part})


def test_an_instance_runs_with_all_its_own_options_and_none_of_the_scenarios():
    from eesim_plugins.house.people.utilities import Bell

    class Banded(Steady):
        band: Band = Band()

    (part := Banded()).band.low = 23
    overrides = {"agents.idle.controller": part, "user.utility": Bell(width=3), "replications": 1}
    run_options, agent = eesim.start("quickstart", "idle", overrides=overrides).parts
    assert agent.controller.band.low == 23
    assert run_options.user.utility.model_dump() == Bell(width=3).model_dump()
