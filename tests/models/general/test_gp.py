"""The GP and its EVOI against Perrault and Boutilier's Eqs. 2 to 4, solved densely."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from sklearn.gaussian_process.kernels import RBF

import eesim
from eesim_plugins.general.beliefs.gp import GaussianProcess
from eesim_plugins.general.policies.evoi import Evoi
from samples import house_states, set_up, start

SCALES = {"hour": 24, "day": 365, "outdoor_c": 40, "indoor_c": 40}


def rows(states):
    columns = [
        np.broadcast_to(states[name] / scale, states.shape) for name, scale in SCALES.items()
    ]
    return np.column_stack([column.ravel() for column in columns])


def dense(answers, states, lengthscale=0.1, variance=1.0):
    """The posterior mean at `states`, and a function for the covariance there."""
    kernel = variance * RBF(lengthscale)
    x = np.vstack([rows(query.states) for query, _, _ in answers])
    b = block_diag(*(query.weights for query, _, _ in answers))
    gram = b @ kernel(x) @ b.T + np.diag([sd**2 for _, _, sd in answers])
    cross = kernel(rows(states), x) @ b.T
    mean = cross @ np.linalg.solve(gram, [value for _, value, _ in answers])
    return mean.reshape(
        states.shape
    ), lambda: kernel(rows(states)) - cross @ np.linalg.solve(gram, cross.T)


def awkward_answers(rng):
    """Differences, values, a longer sum, repeats, and a state compared with itself."""
    queries = [eesim.Query.difference(house_states(rng), house_states(rng)) for _ in range(20)]
    queries += [eesim.Query.value(house_states(rng)) for _ in range(5)]
    same = house_states(rng)
    queries += [
        eesim.Query.difference(same, same),
        eesim.Query.difference(same.replace(hour=3), same),
    ]
    queries += [
        queries[0],
        queries[0],
        queries[22],
        eesim.Query("value", house_states(rng, 3), [2, -1, 0.5]),
    ]
    return [(query, rng.normal(), rng.uniform(0.03, 0.5)) for query in queries]


def taught(answers, **options):
    belief = set_up(GaussianProcess(**options))
    for query, value, sd in answers:
        belief.update(eesim.Answer(query, value), sd)
    return belief


def grid(first_hour=7, low=8.0):
    return eesim.States(
        hour=np.arange(first_hour, first_hour + 6)[:, None, None],
        day=np.array([60, 60, 60, 61, 61, 61])[:, None, None],
        outdoor_c=np.linspace(low, 16, 4)[None, :, None],
        indoor_c=np.linspace(16, 24, 5),
    )


@pytest.mark.parametrize("options", [{}, {"lengthscale": 0.3, "variance": 2.5}])
def test_the_mean_equals_a_dense_refit_after_every_answer(options):
    rng = np.random.default_rng(0)
    answers = awkward_answers(rng)
    belief = taught([], **options)
    for count, (query, value, sd) in enumerate(answers, 1):
        belief.update(eesim.Answer(query, value), sd)
        states = grid(first_hour=7 + count % 3)
        expected, _ = dense(answers[:count], states, **options)
        np.testing.assert_allclose(belief.expected(states), expected, atol=1e-9)


def test_the_spread_equals_a_dense_refits():
    rng = np.random.default_rng(0)
    answers = awkward_answers(rng)
    states = house_states(rng, 9)
    variances = np.diag(dense(answers, states, variance=2.0)[1]())
    assert taught(answers, variance=2.0).spread(states) == pytest.approx(variances**0.5)
    assert taught([], variance=4.0).spread(states) == pytest.approx(2)


def test_any_arrangement_of_states_gives_the_same_mean():
    rng = np.random.default_rng(1)
    answers = awkward_answers(rng)
    belief = taught(answers)
    for states in [
        grid(),
        grid(low=2.0),
        grid().replace(day=70),
        grid().take(slice(0, 1)),
        grid().replace(indoor_c=rng.uniform(16, 24, (6, 1, 5))),
        house_states(rng),
        house_states(rng, 7),
        house_states(rng, 3, 2),
    ]:
        np.testing.assert_allclose(belief.expected(states), dense(answers, states)[0], atol=1e-9)


def test_a_preview_equals_refitting_and_changes_nothing():
    rng = np.random.default_rng(2)
    *answers, (query, _, sd) = awkward_answers(rng)
    belief = taught(answers)
    states = grid()
    preview = belief.preview(eesim.WhatIf(query, sd, states, 4, rng))
    tables = preview.rewards @ preview.blend
    np.testing.assert_allclose(tables[..., 0], dense(answers, states)[0], atol=1e-9)
    for column, value in enumerate(preview.answers, 1):
        refit, _ = dense([*answers, (query, value, sd)], states)
        np.testing.assert_allclose(tables[..., column], refit, atol=1e-9)
    np.testing.assert_allclose(belief.expected(states), tables[..., 0], atol=1e-12)


def test_previewed_answers_follow_the_predictive_distribution_with_its_noise():
    rng = np.random.default_rng(3)
    answers = awkward_answers(rng)
    query = eesim.Query.difference(house_states(rng), house_states(rng))
    mean, covariance = dense(answers, query.states)
    drawn = taught(answers).preview(eesim.WhatIf(query, 0.7, grid(), 40_000, rng)).answers
    assert drawn.mean() == pytest.approx(query.weights @ mean, abs=0.02)
    assert drawn.var() == pytest.approx(
        query.weights @ covariance() @ query.weights + 0.49, rel=0.03
    )


def test_noise_free_repeats_and_contradictions_stay_finite():
    rng = np.random.default_rng(4)
    a = house_states(rng)
    b = house_states(rng)
    query = eesim.Query.difference(a, b)
    empty = eesim.Query.difference(a, a)
    belief = taught([(query, 1.0, 0.0)] * 30 + [(empty, 0.0, 0.0)] + [(query, 0.0, 0.0)] * 10)
    assert belief.expected(a) - belief.expected(b) == pytest.approx(0.75, abs=1e-3)


def test_evoi_equals_refitting_and_replanning_for_each_sampled_answer():
    run = start("gp_always", {"world.weather": "austin", "hours": 1000})
    answers = [(q.query, q.answer, q.noise_sd) for q in run.play(15).queries]
    view = run.view
    query = eesim.Query.difference(view.state.replace(indoor_c=24.0), view.state)
    sd = float(view.noise_sd(query))
    lookahead = view.lookahead.over(50)

    mean, covariance = dense(answers, query.states)
    predictive_sd = np.sqrt(query.weights @ covariance() @ query.weights + sd**2)
    sampled = np.random.default_rng(5).normal(query.weights @ mean, predictive_sd, 10)

    def value(known):
        return lookahead.action_values(dense(known, lookahead.states)[0]).max()

    gain = np.mean([value([*answers, (query, y, sd)]) for y in sampled]) - value(answers)
    scale = sum(0.99**i for i in range(1001)) / sum(0.99**i for i in range(51))
    policy = Evoi()
    policy.setup(eesim.Context(np.random.default_rng(5), print, run.info))
    assert lookahead.states.shape == (50, 20, 20)
    assert scale == pytest.approx(2.49, abs=0.005)
    assert abs(gain) > 0.01
    assert policy.evoi(query, view) == pytest.approx(scale * gain, rel=1e-7)
