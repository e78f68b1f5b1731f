"""What `recommended` loses when one of its parts is changed."""

from studies import asking, other_people
from studies.lab import DISCOUNTED, ROOT, TOTAL, Lab, Runs
from studies.text import mean, paragraph, table

MYOPIC = {"payback_h": 150, "rest_h": 8, "optimism": 1, "may_wait": False, "tolerance": False}
POLICY = {
    "it never waits": {"policy": {"may_wait": False}},
    "no allowance for overrides": {"policy": {"tolerance": False}},
    "no discount for optimism": {"policy": {"optimism": 1}},
    "`payback_h = 150`": {"policy": {"payback_h": 150}},
    "all four, with `rest_h = 8`: the myopic policy": {"policy": MYOPIC},
}
FURTHER = {
    "it values runs of up to 8 answers": {"policy": {"kind": "runs_of_answers"}},
    "it moves the temperature to where a vote tells most": {"controller": "detours"},
}
NO_DOUBTS = {"stranger": 0, "daily": 0, "drifting": 0, "noisier": 0}
FLAT_PRIOR = {"population": {"ranges": {"slope_per_k": [0, 0]}}}
MORE_PAIRS = [[1.5, -1.5], [2.5, -2.5], [3, 0], [0, -3]]
# Each in a variant that it is meant for. None is `household` itself.
PARTS = (
    ("no `doubts.stranger`", "warmer", {"belief": {"doubts": {"stranger": 0}}}),
    ("no `doubts.daily`", "cooler_at_night", {"belief": {"doubts": {"daily": 0}}}),
    ("no `doubts.drifting`", "drifting", {"belief": {"doubts": {"drifting": 0}}}),
    ("no `doubts.noisier`", "noisy", {"belief": {"doubts": {"noisier": 0}}}),
    ("none of the four doubts", None, {"belief": {"doubts": NO_DOUBTS}}),
    ("a flat prior", None, {"belief": FLAT_PRIOR}),
    ("no queries about remembered states", "cooler_at_night", {"policy": {"ages_h": []}}),
    ("no allowance for open queries", "slow", {"policy": {"allow_for_open": False}}),
    ("no allowance for the delay", "slow", {"policy": {"allow_for_delay": False}}),
    ("no rest after it declines", None, {"policy": {"rest_h": 0}}),
    ("up to three queries in a step", None, {"policy": {"max_per_step": 3}}),
    ("four pairs of temperatures", "warmer", {"policy": {"changes": MORE_PAIRS}}),
)


def _changed(lab: Lab, folder: str, scenario: dict, change: dict, **options: object) -> Runs:
    replications = options.pop("replications", asking.REPLICATIONS)
    return lab.run(folder, scenario, {"recommended": change}, replications, **options)


def _loss(usual: Runs, changed: Runs, measure: str = TOTAL) -> str:
    theirs = changed.of("recommended", measure)
    return mean(usual.of("recommended", measure)[theirs.index] - theirs)


def _more_questions(usual: Runs, changed: Runs) -> str:
    theirs = changed.of("recommended", "n_queries")
    return f"{(theirs - usual.of('recommended', 'n_queries')[theirs.index]).mean():+z.1f}"


def _household(lab: Lab) -> Runs:
    return _changed(lab, "ingredients-household", {"extends": "household"}, {})


def _fitted(price: float) -> dict:
    plugins = [str(ROOT / "studies/plugins/further_ahead.py")]
    return asking.fitted(cost={"per_query": price}) | {"plugins": plugins}


def policy(lab: Lab) -> str:
    cases = {
        "fitted": (asking.recommended_at(lab, 1), _fitted(1), POLICY | FURTHER),
        "household": (_household(lab), {"extends": "household"}, POLICY),
    }
    rows = []
    for number, name in list(enumerate(POLICY | FURTHER))[lab.size(0, 4) :]:
        row = [name]
        for case, (usual, scenario, changes) in cases.items():
            if name in changes:
                changed = _changed(lab, f"ingredients-{case}-{number}", scenario, changes[name])
                row.append(f"{_loss(usual, changed)}; {_more_questions(usual, changed)}")
            else:
                row.append("")
        rows.append(row)
    headings = ["change", "`household-fitted`, at 1 a question", "`household`"]
    return table(headings, rows, changed.method)


def other_prices(lab: Lab) -> str:
    dear = _changed(lab, "ingredients-dear", _fitted(5), POLICY["no allowance for overrides"])
    cheap = _changed(lab, "ingredients-cheap", _fitted(0.05), {"policy": MYOPIC})
    usual = asking.recommended_at(lab, 0.05)
    return paragraph(
        "In `household-fitted` at 5 a question, the allowance for overrides earns",
        f"{_loss(asking.recommended_at(lab, 5), dear)}.",
        f"At 0.05, the myopic policy loses {_loss(usual, cheap)},",
        f"and its questions change by {_more_questions(usual, cheap)}.",
        cheap.method,
    )


def parts(lab: Lab) -> str:
    places = other_people.KINDS | other_people.CONDITIONS | {None: "`household`"}
    rows = []
    for number, (name, variant, change) in enumerate(lab.some(PARTS)):
        usual = other_people.variant(lab, variant) if variant else _household(lab)
        changed = _changed(
            lab,
            f"ingredients-part-{number}",
            {"extends": "household-variants" if variant else "household"},
            change,
            replications=other_people.REPLICATIONS,
            variants=[variant] if variant else None,
        )
        losses = _loss(usual, changed), _loss(usual, changed, DISCOUNTED)
        rows.append([name, places[variant], *losses, _more_questions(usual, changed)])
    return table(["change", "where", "loss", "discounted", "questions"], rows, changed.method)
