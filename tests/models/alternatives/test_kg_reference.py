"""Known answers from 60-digit arithmetic, where they are at hand."""

import json

import numpy as np
import pytest

from eesim_plugins import CorrelatedTable, DiagLaplace, Ei, LookupTable, OnlineKg
from eesim_plugins.alternatives.beliefs.posteriors import Diagonal, RankOne
from eesim_plugins.general.beliefs.links import LINKS
from eesim_plugins.general.beliefs.steps import laplace_step, moment_step
from samples import OUTSIDE, among

PATH = OUTSIDE / "kg_reference.json"
CASES = json.loads(PATH.read_text())["cases"] if PATH.exists() else []


def posterior(kind, given):
    link = LINKS[given["link"]]
    mean = np.array(given["m"], float)
    if "q" in given:
        return Diagonal(link, mean, np.array(given["q"], float))
    step = moment_step if "adf" in kind else laplace_step
    return RankOne(link, mean, np.linalg.cholesky(given["cov"]), step)


def classifier_results(kind, given):
    before = posterior(kind, given)
    if kind.endswith("update"):
        after = before.after(np.array(given["x"], float), given["y"])
        spread = {"q": after.precisions} if "q" in given else {"cov": after.root @ after.root.T}
        return {"m": after.mean, **spread}
    if kind == "predictive":
        x = np.array(given["x"], float)
        return {
            "mu": x @ before.mean,
            "v": before.variances(x),
            "p": before.link.probability(before.ranks(x)),
        }

    class Informed(DiagLaplace):
        def prior(self, link, size):
            return before

    policy = Ei(random_first=0) if kind == "ei" else OnlineKg()
    lab = among(given["X"], Informed(), policy, budget=given.get("N", 1) - given.get("n", 0))
    if kind in ("ei", "online_kg"):
        scores = lab.policy.scores(lab.view())
        return {"ei": scores, "score": scores, "choice": lab.ask()}
    gradient = lab.policy.gains(lab.view())
    return {"p": lab.estimates(), "kg": gradient, "choice": gradient.argmax()}


def lookup_results(kind, given):
    variances = given.get("variance") or np.diag(given["cov"])
    prior = {"prior_mean": given["theta"], "prior_sd": np.sqrt(variances).tolist()}
    if "cov" in given:
        correlations = given["cov"] / np.sqrt(np.outer(variances, variances))
        belief = CorrelatedTable(correlations=correlations.tolist(), **prior)
    else:
        belief = LookupTable(**prior)
    noise_sd = np.sqrt(given["noise_variance"])
    lab = among(np.eye(len(variances)), belief, noise_sd=noise_sd.tolist())
    if kind == "lookup_update":
        lab.tell(given["index"], given["observation"])
        return {"theta": lab.estimates(), "cov": lab.belief._covariances(slice(None))}
    return {"kg": lab.belief.knowledge_gradient(noise_sd), "choice": lab.ask()}


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_a_known_answer(case):
    kind = case["kind"]
    results = (lookup_results if "lookup" in kind else classifier_results)(kind, case["input"])
    for name in case["output"].keys() - {"exact_integral"}:
        np.testing.assert_allclose(results[name], case["output"][name], rtol=1e-8, atol=1e-12)
