"""Learning from the 120th comparison and choosing the next: with eesim, and with BoTorch."""

import copy
import time

import numpy as np

import eesim
from eesim_plugins.general.policies.best_query import BestQuery

ANSWERS = 120
FEATURES = ("hour", "outdoor_c", "indoor_c")


class Interview:
    """A `household` person, asked the best comparison in each hour that they could answer."""

    def __init__(self) -> None:
        at_once = {"kind": "fixed", "minutes": 0}
        overrides = {"replications": 1, "user.delay": at_once, "user.override": False}
        run = eesim.start("household-binary", "overrides_only", overrides=overrides)
        self.policy = BestQuery(kinds=["comparison"], rest_h=0)
        self.policy.setup(eesim.Context(np.random.default_rng(0), print, run.info))
        self.answers: list[eesim.Answer] = []
        while len(self.answers) < ANSWERS:
            run.play(1)
            if proposal := self.policy.ask(view := run.view):
                self.view, self.belief = view, copy.copy(view.belief)
                value, now_h = run.ask(proposal.query).answer, view.time_h
                self.answers.append(eesim.Answer(proposal.query, value, now_h, now_h, (0.0,)))

    def with_eesim(self) -> float:
        view, answer = copy.copy(self.view), self.answers[-1]
        view.belief = copy.copy(self.belief)
        started = time.perf_counter()
        view.belief.update(answer, float(view.noise_sd(answer.query)))
        self.policy.ask(view)
        return time.perf_counter() - started

    def with_botorch(self, hyperparameters: bool = True) -> float:
        import torch
        from botorch.acquisition.preference import AnalyticExpectedUtilityOfBestOption
        from botorch.fit import fit_gpytorch_mll
        from botorch.models.pairwise_gp import PairwiseGP, PairwiseLaplaceMarginalLogLikelihood
        from botorch.models.transforms.input import Normalize

        torch.set_num_threads(1)
        torch.manual_seed(0)
        points = torch.tensor(np.vstack([a.query.states.matrix(FEATURES) for a in self.answers]))
        pairs = [[2 * k, 2 * k + 1][:: 1 if a.value else -1] for k, a in enumerate(self.answers)]
        candidates = self.policy.candidates(self.view, "comparison").states.matrix(FEATURES)
        started = time.perf_counter()
        model = PairwiseGP(points, torch.tensor(pairs), input_transform=Normalize(len(FEATURES)))
        if hyperparameters:
            fit_gpytorch_mll(PairwiseLaplaceMarginalLogLikelihood(model.likelihood, model))
        with torch.no_grad():
            AnalyticExpectedUtilityOfBestOption(model.eval())(torch.tensor(candidates)).argmax()
        return time.perf_counter() - started
