import itertools
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex

import eesim
from eesim.figures.style import render
from eesim.report.figure_list import study_figures, variant_figures
from samples import study, trials

AWKWARD = ["<script>", "$x_1$ and $", "_hidden", "a name that is far too long " * 4 + "to show"]


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    overrides = {
        "hours": 30,
        "replications": 2,
        "agents": {name: {"preset": "gp_always"} for name in AWKWARD},
        "sweep": {"world.cop": [2, 4], "user.delay.median_minutes": [20, 200]},
    }
    out = tmp_path_factory.mktemp("house")
    agents = ["omni", *AWKWARD]
    return eesim.run("quickstart", out=out, jobs=1, agents=agents, overrides=overrides)


def everything(results):
    analysis, figures = results.analysis, results.figures
    first = next(iter(analysis.by_variant.values()))
    planned = [*study_figures(analysis, figures)[0], *variant_figures(analysis, figures, first)]
    return {each.stem: each.draw() for each in planned}


def faults_in(figure):
    """Texts that leave the figure, or lie on each other."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw(renderer)
    texts = [*figure.texts, *(text for legend in figure.legends for text in legend.texts)]
    for axes in figure.axes:
        texts += [axes.title, axes.xaxis.label, axes.yaxis.label]
        texts += axes.get_legend().texts if axes.get_legend() else []
        for axis in (axes.xaxis, axes.yaxis):
            low, high = sorted(axis.get_view_interval())
            texts += [t.label1 for t in axis.get_major_ticks() if low <= t.get_loc() <= high]
    boxes = [
        (text.get_text(), text.get_window_extent(renderer).padded(-1))
        for text in texts
        if text.get_visible() and text.get_text()
    ]
    inside = figure.bbox.contains
    faults = [words for words, box in boxes if not (inside(*box.min) and inside(*box.max))]
    return faults + [(a, b) for (a, x), (b, y) in itertools.combinations(boxes, 2) if x.overlaps(y)]


def test_no_text_is_cut_off_or_overlaps(house):
    problems = trials(["kg", "random", "ucb"], {"replications": 2, "variants": {"x": {}, "y": {}}})
    for results, count in ((house, 13), (problems, 9)):
        figures = everything(results)
        assert len(figures) == count
        assert {stem: faults_in(f) for stem, f in figures.items()} == {stem: [] for stem in figures}
        assert all(any(a.get_xlabel() for a in figure.axes) for figure in figures.values())


def test_names_stay_text(house):
    variant = house.runs.variant[0]
    files = render(house.figures.curve("policy_value", variant))
    shown = [element.text for element in ElementTree.fromstring(files["svg"]).iter()]
    assert set(AWKWARD[:3]) <= set(shown)
    assert files["png"].startswith(b"\x89PNG")


def test_an_agent_keeps_its_colour_everywhere_and_has_it_to_itself(house):
    def colours(figure):
        (legend,) = figure.legends
        pairs = zip(legend.texts, legend.legend_handles, strict=True)
        return {text.get_text(): to_hex(line.get_color()) for text, line in pairs}

    variant = house.runs.variant[0]
    whole = colours(house.figures.curve("reward_accrued", variant))
    assert len(set(whole.values())) == 5
    assert colours(house.figures.asking(variant)) == whole
    assert colours(house.figures.sweep("world.cop")) == whole
    alone = eesim.load(house.folder, agents=["_hidden"]).figures.curve("query_cost", variant)
    assert colours(alone) == {"_hidden": whole["_hidden"]}


def test_a_sweep_has_a_panel_for_each_value_of_the_other_key(house):
    figure = house.figures.sweep("world.cop", "action_cost")
    for axes, delay in zip(figure.axes, (20, 200), strict=True):
        runs = house.runs.query(f"agent == 'omni' and user_delay_median_minutes == {delay}")
        bills = runs.groupby("world_cop").action_cost.mean()
        assert axes.lines[0].get_xydata() == pytest.approx(bills.reset_index().to_numpy())
        assert str(delay) in axes.get_title()


def test_the_timeline_draws_each_query_from_its_asking_to_its_answer():
    results = study(["asker"], {"user.delay.minutes": 90})
    temperatures, *_, queries = results.figures.timeline("asker-0", 2, 5).axes
    spans = [tuple(segment[:, 0]) for segment in queries.collections[0].get_segments()]
    assert spans == [(1, 2.5), (2, 3.5), (3, 4.5), (4, 5.5)]
    outdoor, indoor, ideal = (line.get_ydata()[:-1] for line in temperatures.lines)
    assert list(indoor) == list(results.steps().indoor_c[2:5])
    assert (set(outdoor), set(ideal)) == ({5}, {20 + 0.2 * (5 - 20)})


def test_the_belief_is_shifted_only_if_it_has_heard_nothing_but_differences():
    record = {"record.beliefs_every_steps": 4}
    truth, belief = study(["gp_always"], record).figures.belief("gp_always-0").axes[-1].lines
    assert belief.get_ydata().mean() == pytest.approx(truth.get_ydata().mean())
    results = trials(["kg"])
    last = results.beliefs(step=7)
    drawn = results.figures.belief("kg-0").axes[-1].lines[1].get_xydata()
    assert np.array_equal(drawn, last[["truth", "mean"]])


def test_the_map_marks_where_measurements_were_taken():
    results = trials(["kg"])
    _, *marks = results.figures.samples("kg-0").axes[0].collections
    for mark, answer in zip(marks, (1, 0), strict=True):
        places = results.queries().query(f"answer == {answer}")[["a_x1", "a_x2"]]
        assert {*map(tuple, mark.get_offsets().tolist())} == {*map(tuple, places.to_numpy())}


def test_the_axis_says_measurements_only_if_each_step_has_one():
    def label(overrides):
        return trials(["kg"], overrides).figures.curve("opportunity_cost").axes[0].get_xlabel()

    assert label({}) == "measurements"
    assert label({"agents.kg.policy.max_per_step": 2}) == "steps"


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda figures: figures.belief("idle-0"), "replay the run"),
        (lambda figures: figures.samples("idle-0"), "two features"),
        (lambda figures: figures.timeline("idle-0", 50, 60), "lasts from hour 0 to 12"),
        (lambda figures: figures.timeline("idle-7"), "no run 'idle-7'"),
        (lambda figures: figures.sweep("world.cop"), "does not sweep"),
        (lambda figures: figures.curve("policy"), "Did you mean 'policy_value'"),
        (lambda figures: figures.differences(), "no two"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(draw, message):
    with pytest.raises(eesim.InputError, match=message):
        draw(study().figures)
