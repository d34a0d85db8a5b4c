"""Every family of Bambi's: the right model passes, and its nearest neighbours fail."""

import bambi as bmb
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from bambi.defaults.families import BUILTIN_FAMILIES
from test_models import verdict

from bayeslabs.checks import density, graphs
from bayeslabs.checks.capture_model import capture_model

pytestmark = pytest.mark.filterwarnings("ignore:The intercept is omitted", "ignore:invalid value")

RATINGS = ["poor", "fair", "good", "superb"]


def simulated(size=60):
    rng = np.random.default_rng(13)
    x, count = rng.normal(size=size), rng.poisson(3, size)
    rating = rng.choice(RATINGS, size, p=[0.1, 0.2, 0.3, 0.4])
    return pd.DataFrame(
        {
            "x": x,
            "z": rng.normal(size=size),
            "arm": rng.choice(["a", "b", "c"], size),
            "site": rng.choice(list("pqrst"), size),
            "real": x / 4 + rng.uniform(-2, 2, size),
            "positive": rng.gamma(3, 1, size),
            "zeroed": rng.gamma(3, 1, size) * (count > 1),
            "share": rng.beta(2, 3, size),
            "binary": rng.integers(2, size=size),
            "count": count,
            "other": rng.poisson(2, size),
            "third": rng.poisson(5, size),
            "trials": count + rng.integers(1, 5, size),
            "rating": pd.Categorical(rating, RATINGS, ordered=True),
            "words": rating,
            "status": rng.choice(["none", "right"], size, p=[0.7, 0.3]),
            "weight": rng.uniform(0.5, 2, size),
        }
    )


TABLE = simulated()
# Each outcome, with the families that can model it.
KINDRED = {
    "real": "gaussian t laplace asymmetriclaplace exgaussian vonmises",
    "positive": "gamma exponential lognormal wald weibull",
    "zeroed": "hurdle_gamma hurdle_lognormal",
    "share": "beta gaussian",
    "binary": "bernoulli gaussian",
    "p(count, trials)": "binomial beta_binomial zero_inflated_binomial",
    "count": "poisson negativebinomial hurdle_poisson hurdle_negativebinomial "
    "zero_inflated_poisson zero_inflated_negativebinomial",
    "rating": "cumulative sratio categorical",
    "counts(count, other, third)": "multinomial dirichlet_multinomial",
}
OUTCOMES = {family: y for y, kindred in reversed(KINDRED.items()) for family in kindred.split()}


def model(family, terms="x + arm", y=None, data=TABLE, slope=0.5, **options):
    priors = {"x": bmb.Prior("Normal", mu=0, sigma=slope)} if "x" in terms.split() else {}
    priors |= options.pop("priors", {})
    if family in ("gamma", "wald"):
        options["link"] = options.get("link", "log")
    formula = f"{y or OUTCOMES[family]} ~ {terms}"
    return bmb.Model(formula, data, family=family, priors=priors, **options)


def test_no_family_is_left_out():
    assert OUTCOMES.keys() == BUILTIN_FAMILIES.keys()


@pytest.mark.parametrize("family", OUTCOMES)
def test_the_right_model_passes_and_its_neighbours_fail(family):
    wanted, y = model(family), OUTCOMES[family]
    assert verdict(model(family, "arm + x", data=TABLE.sample(frac=1, random_state=0)), wanted) == (
        "correct"
    )
    neighbours = {
        "missing-predictor": model(family, "x"),
        "extra-predictor": model(family, "x + arm + z"),
        "extra-group": model(family, "x + arm + (1|site)"),
        "prior-scale": model(family, slope=0.6),
        "wrong-rows": model(family, data=TABLE[1:]),
    }
    assert {code: verdict(one, wanted) for code, one in neighbours.items()} == {
        code: code for code in neighbours
    }
    for other in set(KINDRED[y].split()) - {family}:
        assert verdict(model(other, y=y), wanted) == "wrong-family"


def densities(built):
    """At three points: PyMC's log density of the built model, and ours of its description."""
    built.build()
    graph, described = built.backend.model, capture_model(built)
    with graphs.uncompiled():
        start, variables = graph.initial_point(0), graph.free_RVs + graph.deterministics
        outputs = [graph.logp(jacobian=False), *graph.replace_rvs_by_values(variables)]
    run, rng = graphs.evaluator(graph.value_vars, outputs), np.random.default_rng(0)
    theirs, rows = [], []
    for _ in range(3):
        total, *values = run(*(v + rng.normal(0, 0.1, v.shape) for v in start.values()))
        row = {}
        for variable, value in zip(variables, values, strict=True):
            dims = graph.named_vars_to_dims.get(variable.name, ())
            # In the order in which Bambi reports them.
            order = sorted(dims, key=lambda d: (d.endswith("factor_dim"), [*graph.coords].index(d)))
            for place in np.ndindex(value.shape):
                levels = {d: str(graph.coords[d][i]) for d, i in zip(dims, place, strict=True)}
                label = f"[{', '.join(levels[d] for d in order)}]" * bool(dims)
                row[variable.name + label] = value[place]
        theirs.append(total)
        rows.append(row)
    draws = density.move_intercepts(described, pd.DataFrame(rows), -1)
    return np.array(theirs), density.log_posterior(described, draws)


BUILT = {family: lambda family=family: model(family) for family in OUTCOMES} | {
    "censored": lambda: model("weibull", y="censored(positive, status)"),
    "truncated": lambda: bounded("truncated(real, -4)"),
    "weighted": lambda: model("poisson", y="weighted(count, weight)"),
    "spline": lambda: model("gaussian", "bs(z, df=5)"),
    "probit ordinal": lambda: model("cumulative", link="probit"),
    "inverse link": lambda: model(
        "gamma", link="inverse", priors={"Intercept": bmb.Prior("Normal", mu=2, sigma=1)}
    ),
    "distributional": lambda: bmb.Model(bmb.Formula("real ~ x", "b ~ z"), TABLE, family="laplace"),
    "multilevel categorical": lambda: model("categorical", "x + (1|site)", noncentered=False),
    "varying factor": lambda: model("laplace", "arm + (0 + arm|site)", noncentered=False),
}


@pytest.mark.parametrize("name", BUILT)
def test_the_description_has_the_density_of_the_model_that_pymc_samples(name):
    theirs, ours = densities(BUILT[name]())
    assert np.isfinite(theirs).all() and np.ptp(theirs) > 0.01
    assert ours - ours[0] == pytest.approx(theirs - theirs[0], abs=1e-6)


def ordinal(y="rating", terms="x + arm", **columns):
    return model("cumulative", terms, y, TABLE.assign(**columns))


def ordered(levels):
    return pd.Categorical(TABLE.words, levels, ordered=True)


def unordered(levels=RATINGS):
    return model("categorical", data=TABLE.assign(rating=ordered(levels)))


def survival(y="censored(positive, status)", data=TABLE, **swap):
    return model("weibull", y=y, data=data.assign(status=data.status.replace(swap)))


def bounded(y="truncated(positive, 0.1)"):
    # Bambi's own would be scaled by the bounds too, and one of those is infinite.
    priors = {name: bmb.Prior("Normal", mu=0, sigma=5) for name in ("Intercept", "arm")}
    return model("gaussian", y=y, priors=priors | {"sigma": bmb.Prior("HalfNormal", sigma=5)})


def spline(terms="bs(z, df=5)"):
    return model("gaussian", terms)


def thresholds(**options):
    return model("cumulative", priors={"threshold": bmb.Prior("Normal", sigma=2, **options)})


IN_ORDER = {"transform": pm.distributions.transforms.ordered}
CASES = [
    (
        "correct",
        ordinal,
        lambda: ordinal(rating=pd.Categorical(TABLE.rating.cat.codes, ordered=True)),
    ),
    ("level-order", ordinal, lambda: ordinal("words")),
    ("reversed-levels", ordinal, lambda: ordinal(rating=ordered(RATINGS[::-1]))),
    ("wrong-levels", ordinal, lambda: ordinal(rating=TABLE.words.replace({"poor": "fair"}))),
    ("wrong-family", ordinal, lambda: model("gaussian", y="count")),
    ("wrong-link", ordinal, lambda: model("cumulative", link="probit")),
    ("centred-thresholds", ordinal, lambda: ordinal(x=TABLE.x + 3)),
    ("not-default-prior", ordinal, lambda: thresholds(mu=[-1, 0, 1], **IN_ORDER)),
    (
        "prior-location",
        lambda: thresholds(mu=[-1, 0, 1], **IN_ORDER),
        lambda: thresholds(mu=[-1, 0, 2], **IN_ORDER),
    ),
    (
        "threshold-order",
        lambda: thresholds(mu=[-1, 0, 1], **IN_ORDER),
        lambda: thresholds(mu=[-1, 0, 1]),
    ),
    ("correct", unordered, lambda: unordered(["poor", "superb", "fair", "good"])),
    ("prior-family", unordered, lambda: model("categorical", slope=np.array([0.5, 9]))),
    ("wrong-reference", unordered, lambda: unordered(RATINGS[::-1])),
    (
        "correct",
        lambda: model("multinomial"),
        lambda: model("multinomial", y="counts(count, third, other)"),
    ),
    (
        "wrong-reference",
        lambda: model("multinomial"),
        lambda: model("multinomial", y="counts(other, count, third)"),
    ),
    ("correct", survival, lambda: survival(data=TABLE.sort_values("positive"))),
    ("ignored-censoring", survival, lambda: survival("positive")),
    ("censored-dropped", survival, lambda: survival("positive", TABLE.query("status == 'none'"))),
    ("censoring-flipped", survival, lambda: survival(none="right", right="none")),
    ("censoring-side", survival, lambda: survival(right="left")),
    ("extra-feature", lambda: survival("positive"), survival),
    ("ignored-truncation", bounded, lambda: bounded("positive")),
    ("wrong-truncation", bounded, lambda: bounded("truncated(positive, 0)")),
    ("censored-or-truncated", bounded, lambda: bounded("censored(positive, status)")),
    ("ignored-weights", lambda: bounded("weighted(real, weight)"), lambda: bounded("real")),
    (
        "wrong-weights",
        lambda: bounded("weighted(real, weight)"),
        lambda: bounded("weighted(real, share)"),
    ),
    ("correct", spline, spline),
    ("spline-basis", spline, lambda: spline("bs(z, df=6)")),
    ("spline-basis", spline, lambda: spline("bs(z, df=9)")),  # which holds the question's curves
    ("extra-predictor", spline, lambda: spline("bs(z, df=5) + bs(x, df=4)")),
    ("no-curve", spline, lambda: spline("z")),
]


@pytest.mark.parametrize(("code", "wanted", "given"), CASES, ids=[case[0] for case in CASES])
def test_each_kind_of_outcome_has_its_own_diagnoses(code, wanted, given):
    assert verdict(given(), wanted()) == code
