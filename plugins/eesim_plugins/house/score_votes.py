"""Scoring a scenario's agents on real votes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import eesim
from eesim_plugins.house.votes.predicting import predictions
from eesim_plugins.house.votes.scores import LEAST_CHANCE, scores
from eesim_plugins.house.votes.votes import HOURS_APART, REPLIES, Votes

_USUAL_OUTDOOR_C = 20.0
_PEOPLE_FOR_AN_INTERVAL = 8


@dataclass(frozen=True)
class Entrants:
    """The agents to score, and where they are from."""

    scenario: str
    agents: Sequence[str]
    variant: str | None = None
    plugins: Sequence[Path] = ()

    def read(self, fitted: dict[str, Any] | None = None) -> eesim.Scenario:
        """No agent asks anything here, so what it would ask need not be allowed.

        Each person is scored alone.
        """
        return eesim.read_scenario(
            self.scenario if fitted is None else {"extends": self.scenario, **fitted},
            agents=self.agents,
            overrides=dict.fromkeys(("user.allowed_queries", "user.count", "objective"), False),
            plugins=self.plugins,
        )

    def predict(self, votes: Votes, fitted: dict[str, Any] | None = None) -> dict[str, np.ndarray]:
        scenario = self.read(fitted)
        outdoor_c = scenario.setting("prior.utility.usual_outdoor_c", self.variant)
        agents = {name: self._agent(scenario, name) for name in scenario.agents(self.variant)}
        outdoor_c = _USUAL_OUTDOOR_C if outdoor_c is None else outdoor_c
        return {name: predictions(agent, votes, outdoor_c) for name, agent in agents.items()}

    def _agent(self, scenario: eesim.Scenario, name: str) -> eesim.Agent:
        agent = scenario.new_agent(name, self.variant)
        if "house" not in (scenario.setting("world.kind", self.variant) or ""):
            raise eesim.InputError(f"--scenario {self.scenario}: Its world is not the house.")
        if agent.world.shared_room:
            raise eesim.InputError(f"--scenario {self.scenario}: Remove its [occupants].")
        if agent.belief is None:
            raise eesim.InputError(f"The agent {name} has no belief, so it predicts nothing.")
        if not agent.belief.learns_categories:
            raise eesim.InputError(
                f"The agent {name} cannot learn from votes: the {eesim.label(agent.belief)} "
                "learns only from numbers."
            )
        return agent


def chosen(votes: Votes, least_votes: int, first: int | None) -> np.ndarray:
    """The rows of the first so many votes of those who cast enough."""
    rows = [each[:first] for each in votes.rows_by_person() if len(each) >= least_votes]
    if not rows:
        raise eesim.InputError(f"--least-votes {least_votes}: Nobody cast so many.")
    return np.sort(np.concatenate(rows))


def cross_validated(
    entrants: Entrants, votes: Votes, rows: np.ndarray, folds: int
) -> dict[str, np.ndarray]:
    """Each fold of people is predicted with a prior that is fitted to all the others' votes."""
    from eesim_plugins.house.fitting.fit import fit_people
    from eesim_plugins.house.fitting.scenario_text import population_tables

    scenario = entrants.read()
    fold_of = np.unique(votes.person, return_inverse=True)[1] % folds
    predicted = {name: np.empty((len(rows), 3)) for name in scenario.agents(entrants.variant)}
    for fold in np.unique(fold_of[rows]).tolist():
        try:
            fit = fit_people(votes.take(fold_of != fold))
        except eesim.InputError as error:
            raise eesim.InputError(f"--folds: Without the people of fold {fold}: {error}") from None
        inside = fold_of[rows] == fold
        tables = population_tables(fit, lambda key: scenario.setting(key, entrants.variant))
        for name, chances in entrants.predict(votes.take(rows[inside]), tables).items():
            predicted[name][inside] = chances
    return predicted


def as_rows(votes: Votes, predicted: dict[str, np.ndarray]) -> pd.DataFrame:
    said = {"person": votes.person, "vote": np.array(REPLIES)[votes.vote]}
    columns = ("p_cooler", "p_same", "p_warmer")
    return pd.concat(
        pd.DataFrame({"agent": name, **said, **dict(zip(columns, chances.T, strict=True))})
        for name, chances in predicted.items()
    )


def as_data(votes: Votes, predicted: dict[str, np.ndarray]) -> dict[str, Any]:
    people = len(np.unique(votes.person))
    notes = list(votes.notes)
    if votes.time is None:
        notes.append(f"The file has no times, so votes are taken to be {HOURS_APART:g} h apart.")
    if np.isnan(votes.outdoor_c).any():
        notes.append(
            "Where the outdoor temperature is missing, agents are given that person's last one, "
            f"or else the prior's usual one, or else {_USUAL_OUTDOOR_C:g} C."
        )
    if people < _PEOPLE_FOR_AN_INTERVAL:
        notes.append(f"An interval needs at least {_PEOPLE_FOR_AN_INTERVAL} people.")
    for name, chances in predicted.items():
        if count := int((chances[np.arange(len(votes)), votes.vote] < LEAST_CHANCE).sum()):
            notes.append(
                f"{name} gave {count:,} of the votes a chance under {LEAST_CHANCE:g}. They count "
                "as given that, so its true loss is higher."
            )
    return {
        "people": people,
        "votes": len(votes),
        "scores": scores(votes, predicted),
        "notes": notes,
    }
