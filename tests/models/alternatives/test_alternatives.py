import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import eesim
from samples import OUTSIDE, study, trials

AGENTS = [
    "kg",
    "kg_online",
    "random",
    "most_uncertain",
    "disc",
    "ei",
    "thompson",
    "ucb",
    "greedy",
    "recommended",
]
CHANCES = np.array([0.2, 0.9, 0.5, 0.6])


@pytest.fixture
def known(write):
    """Four named alternatives whose true means are given."""
    rows = "".join(
        f"{name},{x},{p}\n" for name, x, p in zip("abcd", (1, 4, 2, 3), CHANCES, strict=True)
    )
    path = write("t.csv", "recipe,heat,chance\n" + rows)
    return {"world.table": {"path": str(path), "name": "recipe", "true_mean": "chance"}}


def test_all_policies_meet_the_same_rows_weights_and_outcomes():
    queries = trials(AGENTS, {"replications": 3, "steps": 25, "world.generator.count": 6}).queries()
    queries["k"] = queries.groupby(["run_id", "a_alternative"]).cumcount()
    places = queries.groupby(["replication", "a_alternative"])[["a_x1", "a_x2", "truth"]].nunique()
    outcomes = queries.groupby(["replication", "a_alternative", "k"]).answer
    assert (places == 1).all(axis=None)
    assert (outcomes.nunique() == 1).all()
    assert (outcomes.size() > 1).sum() > 50
    assert (queries.groupby(["replication", "a_alternative"]).answer.nunique() == 2).any()
    assert queries.groupby("replication").truth.max().nunique() == 3


@pytest.mark.parametrize(("link", "chance"), [("logistic", expit), ("probit", stats.norm.cdf)])
def test_the_truth_is_the_link_of_the_weights(link, chance):
    rows = trials(["random"], {"user.utility": {"weights": [0.5, 1, -2], "link": link}}).queries()
    np.testing.assert_allclose(rows.truth, chance(0.5 + rows.a_x1 - 2 * rows.a_x2))


def test_drawn_rows_are_uniform_and_drawn_weights_standard_normal():
    drawn = {"replications": 150, "steps": 3, "world.generator.count": 500}
    queries = trials(["random"], drawn, plugins=()).queries()
    weights = [
        np.linalg.lstsq(rows[["a_intercept", "a_x1", "a_x2"]], stats.logistic.ppf(rows.truth))[0]
        for _, rows in queries.groupby("replication")
    ]
    assert stats.kstest(np.ravel(weights), "norm").pvalue > 0.001
    assert stats.kstest(queries.a_x1, stats.uniform(-3, 6).cdf).pvalue > 0.001


def test_trials_succeed_at_their_true_rates(known):
    for row, answers in (
        trials(["random"], known | {"steps": 1200}).queries().groupby("a_alternative").answer
    ):
        assert stats.binomtest(int(answers.sum()), len(answers), CHANCES[int(row)]).pvalue > 0.001


def test_real_outcomes_are_paired_and_have_their_noise(known):
    real = {"world.outcomes": "real", "user.response.noise_sd": [1, 2, 3, 4], "steps": 300}
    prior = {"prior_mean": 0, "prior_sd": 1}
    agents = {f"agents.{name}.belief": prior for name in ("lookup_kg", "lookup_kg_online")}
    agents["agents.random.belief"] = {"kind": "correlated_table", **prior}
    queries = trials(["random", "lookup_kg", "lookup_kg_online"], known | real | agents).queries()
    queries["k"] = queries.groupby(["run_id", "a_alternative"]).cumcount()
    assert (queries.groupby(["a_alternative", "k"]).answer.nunique() == 1).all()
    random = queries[queries.agent == "random"]
    errors = (random.answer - CHANCES[random.a_alternative.astype(int)]) / (
        random.a_alternative + 1
    )
    assert stats.kstest(errors, "norm").pvalue > 0.001


@pytest.mark.parametrize("objective", ["offline", "online"])
def test_the_measures_follow_their_definitions(known, objective):
    settings = {"world.objective": objective, "world.value": 50, "user.cost.per_query": 0.25}
    results = trials(["random"], known | settings)
    steps = results.steps()
    run = results.runs.iloc[0]
    measured = CHANCES[results.queries().a_alternative.astype(int)]
    recommended = CHANCES[["abcd".index(name) for name in steps.action]]
    np.testing.assert_allclose(steps.opportunity_cost, 0.9 - recommended)
    np.testing.assert_allclose(steps.cumulative_regret, np.cumsum(0.9 - measured))
    earned = measured.sum() if objective == "online" else recommended[-1]
    assert run.total_reward == run.discounted_reward == pytest.approx(50 * earned - 8 * 0.25)
    assert run.opportunity_cost == steps.opportunity_cost.iloc[-1]
    assert run.cumulative_regret == steps.cumulative_regret.iloc[-1]
    headline = "cumulative_regret" if objective == "online" else "opportunity_cost"
    assert list(results.summary().columns)[7] == headline


def test_a_step_is_judged_after_its_own_answer(known):
    run = eesim.start("kg-demo", "kg", overrides=known | {"world.generator": False})
    run.ask(run.view.lookahead.menu().take(1))
    error = np.abs(run.view.rewards - CHANCES).mean()
    assert error != np.abs(0.5 - CHANCES).mean()
    assert run.act("a").columns["class_distribution_error"] == pytest.approx(error)
    first = trials(["kg"], known | {"replications": 6}).steps(step=0)
    assert set(first.action) != {"a"}


def test_omni_has_no_regret_and_never_measuring_does_not_win_online(known):
    offline = trials(["omni"], known).runs.iloc[0]
    assert (offline.opportunity_cost, offline.n_queries, offline.class_distribution_error) == (
        0,
        0,
        0,
    )
    online = trials(
        ["omni", "idle"], known | {"world.objective": "online", "user.delay.minutes": 200}
    ).runs
    assert list(online.cumulative_regret) == pytest.approx([0, 8 * 0.9])
    assert list(online.total_reward) == pytest.approx([8 * 0.9, 0])


def test_with_late_results_no_policy_repeats_an_open_measurement():
    queries = trials(AGENTS, {"user.delay.minutes": 200, "steps": 20}).queries()
    for _, rows in queries.groupby("agent"):
        assert len(rows) == 20
        assert all(len(set(window)) == len(window) for window in rows.a_alternative.rolling(4))
    assert (
        trials(["kg"], {"user.delay.minutes": 200, "world.generator.count": 1}).runs.n_queries[0]
        == 8
    )


def test_with_a_cost_kg_stops_measuring():
    results = trials(["kg", "recommended"], {"user.cost.per_query": 0.02, "steps": 30})
    queries = results.queries()
    assert results.runs.n_queries.between(1, 25).all()
    assert ((queries.evoi > 0.02) == (queries.status == "answered")).all()


def test_only_the_utility_sees_the_labels_or_true_means(known, write):
    plugin = write(
        "peek.py",
        """
        import eesim

        class Peek(eesim.Policy):
            def setup(self, context):
                for name in context.states.names:
                    context.log(name, 0)

            def ask(self, view):
                return eesim.Proposal(eesim.Query.value(view.state))

        @eesim.hookimpl
        def eesim_policies(): return {"peek": Peek}
        """,
    )
    overrides = known | {"world.generator": False, "agents.kg.policy": "peek"}
    run = eesim.start("kg-demo", "kg", overrides=overrides, plugins=[plugin])
    assert [metric.name for metric in run.books.metrics] == ["alternative", "intercept", "heat"]
    assert run.view.lookahead.states.names == run.view.state.names == run.info.feature_names
    with pytest.raises(eesim.PluginError, match="allows only: trial"):
        run.play()


def test_a_belief_with_only_a_preview_works_with_kg(write):
    plugin = write(
        "beta.py",
        """
        import numpy as np
        import eesim

        class Beta(eesim.Belief):
            learns_categories = True

            def setup(self, context):
                self.counts = np.ones((len(context.world.actions), 2))

            def expected(self, states, counts=None):
                counts = self.counts if counts is None else counts
                return (counts[:, 1] / counts.sum(axis=1))[states["alternative"]]

            def update(self, answer, noise_sd):
                self.counts[answer.query.states["alternative"][0], int(answer.value)] += 1

            def preview(self, what_if):
                row, tables = what_if.query.states["alternative"][0], []
                for outcome in (0, 1):
                    counts = self.counts.copy()
                    counts[row, outcome] += 1
                    tables.append(self.expected(what_if.states, counts))
                chances = self.counts[row] / self.counts[row].sum()
                return eesim.Preview(np.arange(2), chances, np.stack(tables, axis=-1))

        @eesim.hookimpl
        def eesim_beliefs(): return {"beta": Beta}
        """,
    )
    queries = trials(["kg"], {"plugins": [str(plugin)], "agents.kg.belief": "beta"}).queries()
    assert queries.evoi[0] == pytest.approx((2 / 3 + 1 / 2) / 2 - 1 / 2)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"agents.kg.belief": "lookup_table"}, "prior_mean: It is required"),
        (
            {"agents.kg.belief": {"kind": "lookup_table", "prior_mean": 0, "prior_sd": 1}},
            "needs 'real outcomes'",
        ),
        ({"agents.kg.assumes.response.noise_sd": False}, "cannot be unset"),
        ({"agents.kg.belief": "gp"}, "learns from numbers"),
        ({"agents.kg.policy": "always"}, "'difference' query"),
        ({"world.outcomes": "real"}, "needs 'binary outcomes'.*lookup_table"),
        ({"user.response": "constant"}, "needs 'measurements'"),
        ({"user.response.noise_sd": 1}, "no such noise"),
        ({"user.utility.weights": [1]}, "needs 3 numbers"),
        ({"user.utility": "bell"}, "needs 'indoor_c'"),
    ],
)
def test_parts_that_do_not_fit_are_refused(overrides, message):
    with pytest.raises(eesim.InputError, match=message):
        trials(["kg"], overrides)


def test_a_truth_that_does_not_fit_is_refused(known, write):
    with pytest.raises(eesim.InputError, match="not both"):
        study(["kg"], known, "kg-demo")
    with pytest.raises(eesim.InputError, match="no true_mean column"):
        trials(["kg"], known | {"user.utility.weight_sd": 2})
    write("t.csv", "recipe,heat,chance\na,1,20\nb,2,90\n")
    with pytest.raises(eesim.InputError, match="not chances of success"):
        trials(["kg"], known)


def test_a_worlds_presets_are_its_own():
    with pytest.raises(eesim.InputError, match="no agent or preset 'kg'"):
        study(["kg"])


def test_kg_uci_names_every_file_it_needs_and_their_publisher(cli):
    result = cli("run", "kg-uci")
    assert result.exit_code == 2
    for phrase in (
        "sonar.csv",
        "glass.data",
        "wpbc.data",
        "plrx.txt",
        "--data",
        "UCI Machine Learning",
    ):
        assert phrase in result.stderr


@pytest.mark.skipif(not OUTSIDE.is_dir(), reason="the UCI sets are not distributed")
def test_the_uci_sets_have_their_published_sizes_and_classes():
    results = study(
        ["kg"], {"replications": 1, "steps": 1}, "kg-uci", data=OUTSIDE / "data" / "uci"
    )
    published = {"sonar": (208, 60, 111), "glass": (214, 9, 163), "blood": (748, 4, 178)}
    published |= {"haberman": (306, 3, 225), "wpbc": (198, 32, 47), "relax": (182, 12, 130)}
    for name, (rows, features, positive) in published.items():
        note = f"{positive} of its labels are positive; {rows} alternatives with {features + 1} f"
        assert note in results.manifest.variants[name].notes[0]


def test_online_a_late_result_does_not_keep_a_policy_from_the_best(known):
    late = {"world.objective": "online", "user.delay.minutes": 200, "steps": 60}
    runs = trials(["kg_online", "thompson", "random"], known | late).runs.set_index("agent")
    assert (
        runs.cumulative_regret[["kg_online", "thompson"]] < runs.cumulative_regret.random / 2
    ).all()
    assert list(runs.n_answers) == [57] * 3


def test_online_kg_counts_the_measurements_left_when_a_step_has_several():
    def measured(steps, per_step):
        overrides = {"steps": steps, "agents.kg_online.policy.max_per_step": per_step}
        return list(trials(["kg_online"], overrides | {"replications": 4}).queries().a_alternative)

    assert measured(2, 6) == measured(12, 1)
