from pathlib import Path

import pytest

import eesim
from eesim.testing import check
from eesim_example import Interruption, PeopleGrid, Sittings

SCENARIO = Path(__file__).parents[1] / "example.toml"


@pytest.mark.parametrize("part", [Interruption, PeopleGrid, Sittings])
def test_it_keeps_to_what_eesim_expects(part):
    check(part)


def test_only_the_first_question_of_a_sitting_pays_for_the_interruption():
    run = eesim.start(SCENARIO, "sittings")
    query = eesim.Query.value(run.view.state)
    costs = [run.ask(query).cost, run.ask(query).cost]
    run.act("off")
    assert [*costs, run.ask(query).cost] == pytest.approx([2.05, 0.05, 2.05])


def test_it_finds_what_the_person_likes_and_then_stops_asking():
    person = {"user.utility": {"preferred_c": 24, "bias": 0}, "user.response.noise_sd": 0.1}
    run = eesim.start(SCENARIO, "sittings", overrides=person)
    asked = run.play(12).n_queries
    assert run.play(2).n_queries == asked
    dial = run.view.state.replace(indoor_c=[22.0, 24.0, 26.0])
    assert run.view.expected(dial).argmax() == 1
