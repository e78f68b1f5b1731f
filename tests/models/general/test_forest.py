import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

import eesim
from eesim_plugins.general.beliefs.forest import Forest
from samples import house_states, set_up

NAMES = ["hour", "day", "outdoor_c", "indoor_c"]


def test_it_predicts_as_the_paper_describes():
    rng = np.random.default_rng(0)
    common = house_states(rng)
    pairs = [(house_states(rng), common if n % 4 == 3 else house_states(rng)) for n in range(12)]
    belief = set_up(Forest(), seed=7)
    x = []
    y = []
    for a, b in pairs:
        value = float(a["indoor_c"] - b["indoor_c"])
        belief.update(eesim.Answer(eesim.Query.difference(a, b), value), 0.1)
        first, second = ([float(state[name]) for name in NAMES] for state in (a, b))
        x += [first + second, second + first]
        y += [value, -value]
    seeds = np.random.default_rng(7)
    seed = [seeds.integers(2**32) for _ in pairs][-1]
    forest = RandomForestRegressor(25, random_state=seed).fit(x, y)
    probe = house_states(rng)
    first, second = ([float(state[name]) for name in NAMES] for state in (probe, common))
    forward, backward = forest.predict([first + second, second + first])
    assert belief.expected(probe) == pytest.approx((forward - backward) / 2)
    assert belief.expected(common) == 0


def test_it_refits_only_as_often_as_asked():
    rng = np.random.default_rng(1)
    belief = set_up(Forest(refit_every=3, trees=5))
    probe = house_states(rng, 50)
    seen = []
    for _ in range(7):
        query = eesim.Query.difference(house_states(rng), house_states(rng))
        belief.update(eesim.Answer(query, rng.normal()), 0.1)
        seen.append(belief.expected(probe).tolist())
    assert [seen.index(each) for each in seen] == [0, 0, 0, 3, 3, 3, 6]


def test_it_refuses_a_value_that_it_would_misread():
    answer = eesim.Answer(eesim.Query.value(house_states(np.random.default_rng(0))), 1.0)
    with pytest.raises(eesim.PluginError, match="only from differences"):
        set_up(Forest()).update(answer, 0.1)
