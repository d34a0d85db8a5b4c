"""The worksheet on categories, proportions and times, against maximum likelihood."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import optimize, special, stats
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.othermod.betareg import BetaModel
from statsmodels.tools.numdiff import approx_hess
from test_worksheet import CELLS, LAST_READ, analyse, run

from bayeslabs import load

HELD = {"age": 70}
ANSWERS = ["Too Little", "About Right", "Too Much"]


@pytest.fixture
def report(tmp_path, capsys):
    """Run every cell on a table, and return the variables, with what was printed."""

    def report(table, formula, family, **settings):
        table.to_csv(path := tmp_path / "my data.csv", index=False)
        result = run(CELLS, FILE=path, FORMULA=formula, FAMILY=family, **settings)
        result["printed"] = capsys.readouterr().out
        assert "the sampler checks pass" in result["printed"]
        assert result["sensitivity"].startswith("Priors four times as wide move no")
        seen, low, high = result["checks"].iloc[0]
        assert low < seen < high
        return result

    return report


def assert_agrees(result, names, estimate, error):
    found = result["estimates"].loc[names]
    estimate, error = np.ravel(estimate), np.ravel(error)
    assert (found["mean"].to_numpy() - estimate) / error == pytest.approx(0, abs=0.3)
    assert found["sd"].to_numpy() == pytest.approx(error, rel=0.15)


def maximise(log_likelihood, start):
    """Estimates and standard errors."""

    def loss(parameters):
        return -log_likelihood(parameters).sum()

    best = optimize.minimize(loss, start, method="Nelder-Mead", options={"maxiter": 5000}).x
    return best, np.sqrt(np.diag(np.linalg.inv(approx_hess(best, loss))))


def test_ordered_categories(report):
    table = load("poverty").sample(400, random_state=1)
    result = report(table, "opinion ~ age + gender", "cumulative", LEVELS=ANSWERS)

    x = np.column_stack([table["age"], table["gender"] == "male"])
    model = OrderedModel(table["opinion"].map(ANSWERS.index).to_numpy(int), x, distr="logit")
    best = model.fit(method="bfgs", disp=False)
    names = ["age", "gender[male]", "threshold[above Too Little]"]
    assert_agrees(result, names, best.params[:3], best.bse[:3])
    is_male = table["gender"].mode()[0] == "male"
    expected = best.predict(np.array([[age, is_male] for age in result["values"]]))
    assert result["quantiles"][1] == pytest.approx(expected.T, abs=0.01)
    assert result["chances"].columns.tolist() == ANSWERS
    assert "Too Little < About Right < Too Much" in result["printed"]
    assert (np.diff(result["prior"]["threshold"]) > 0).all()
    assert set(result["prior_simulations"].flat) == {0, 1, 2}


def test_unordered_categories(report):
    table = load("chile").dropna(subset=["vote", "age"]).sample(400, random_state=1)
    result = report(table, "vote ~ sex + age", "categorical", BASELINES={"Vote": "N"}, HELD=HELD)

    table["position"] = table["vote"].map("NAUY".index).astype(int)
    best = smf.mnlogit("position ~ sex + age", table).fit(disp=False)
    names = [f"{term}, {vote}" for term in ["Intercept", "sex[M]", "age"] for vote in "AUY"]
    assert_agrees(result, names, best.params, best.bse)
    expected = best.predict(pd.DataFrame({"sex": ["F", "M"], "age": 70}))
    assert "age is held at 70." in result["printed"]
    assert result["quantiles"][1] == pytest.approx(expected.to_numpy().T, abs=0.01)
    assert result["chances"].columns.tolist() == list("NAUY")
    ratio = float(result["report"].loc["sex[M], Y"].iloc[-1].split()[0])
    assert ratio == pytest.approx(np.exp(best.params.iloc[1, 2]), rel=0.05)


@pytest.mark.slow
def test_each_category_keeps_its_own_row_when_there_are_groups(tmp_path):
    table = load("chile").dropna(subset=["vote", "age"]).sample(150, random_state=1)
    table["interviewer"] = np.arange(len(table)) % 8
    result = analyse(tmp_path, table, "vote ~ sex + age + (1|interviewer)", "categorical")
    assert len(result["slopes"]) == 6
    for name, (_, draws) in result["slopes"].items():
        assert result["estimates"].loc[name, "mean"] == pytest.approx(float(draws.mean()))


def households():
    """How many households switched wells, in each band of arsenic and of distance."""
    wells = load("wells").assign(switched=lambda rows: rows["switch"] == "yes")
    bands = [pd.qcut(wells[name], 8) for name in ["arsenic", "distance"]]
    tallies = {"switched": ("switched", "sum"), "asked": ("switched", "size")}
    return wells.groupby(bands).agg(**tallies, level=("arsenic", "mean")).reset_index(drop=True)


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
@pytest.mark.parametrize("family", ["binomial", "beta_binomial"])
def test_successes_out_of_trials(tmp_path, report, family):
    table, formula = households(), "p(switched, asked) ~ level"

    def log_likelihood(b):
        mean, kappa = special.expit(b[0] + b[1] * table["level"]), np.exp(b[-1])
        if family == "binomial":
            return stats.binom.logpmf(table["switched"], table["asked"], mean)
        shapes = mean * kappa, (1 - mean) * kappa
        return stats.betabinom.logpmf(table["switched"], table["asked"], *shapes)

    if family == "binomial":
        result, start = analyse(tmp_path, table, formula, family), [0.1, 0.1]
    else:
        result, start = report(table, formula, family), [0.1, 0.1, 3]
    estimate, error = maximise(log_likelihood, start)
    assert_agrees(result, ["Intercept", "level"], estimate[:2], error[:2])
    expected = special.expit(estimate[0] + estimate[1] * result["values"])
    assert result["middle"] == pytest.approx(expected, abs=0.01)


def test_shares_given_as_percentages(report):
    table = load("mammals").dropna(subset=["total_sleep", "danger"])
    table = table.assign(asleep=table["total_sleep"] / 24 * 100)[["asleep", "danger"]]
    result = report(table, "I(asleep / 100) ~ danger", "beta")

    best = BetaModel.from_formula("I(asleep / 100) ~ danger", table).fit(disp=False)
    assert_agrees(result, ["Intercept", "danger"], best.params[:2], best.bse[:2])


@pytest.mark.parametrize("family", ["weibull", "exponential"])
def test_times_of_which_many_are_censored(tmp_path, report, family):
    table = load("lung_cancer")
    lost = np.random.default_rng(1).integers(20, 250, len(table))
    died = ((table["died"] == 1) & (table["days"] <= lost)).to_numpy()
    days = np.minimum(table["days"], lost).to_numpy()
    table = table.assign(days=days, status=np.where(died, 0, 1))  # here 1 is not the event

    def lives(b, score):
        shape = np.exp(b[2]) if family == "weibull" else 1
        mean = np.exp(b[0] + b[1] * score)
        return stats.weibull_min(shape, scale=mean / special.gamma(1 + 1 / shape))

    def log_likelihood(b):
        fitted = lives(b, table["karnofsky"].to_numpy())
        return np.where(died, fitted.logpdf(days), fitted.logsf(days))

    formula = "censored(days, status) ~ karnofsky"
    if family == "exponential":
        result, start = analyse(tmp_path, table, formula, family, EVENT=0), [3, 0.03]
    else:
        result, start = report(table, formula, family, EVENT=0), [3, 0.03, 0.1]
    estimate, error = maximise(log_likelihood, start)
    assert_agrees(result, ["Intercept", "karnofsky"], estimate[:2], error[:2])
    expected = lives(estimate, result["values"][:, None]).sf(result["along"])
    assert result["quantiles"][1] == pytest.approx(expected, abs=0.02)
    assert f"{died.sum()} events, where status is 0, and {(~died).sum()} cens" in result["coding"]
    assert result["report"].columns[-1].startswith("time ratio")

    curve = SurvfuncRight(days, died)
    assert result["kaplan_meier"](..., curve.surv_times) == pytest.approx(curve.surv_prob)
    if family == "weibull":
        assert result["loo"].elpd == pytest.approx(log_likelihood(estimate).sum() - 3, abs=1.5)
        for simulated in [result["prior_simulations"], result["simulations"]]:
            assert (simulated[:, ~died] > days[~died]).mean() > 0.2


TABLE = """pain,stars,hits,tries,cover,percent,days,start,status,fate,gaps,x,until
mild,10,1,4,0.2,20,5,3,died,1,yes,1,5
none,2,0,5,0.5,50,8,0,alive,2,,2,
severe,-1,6,6,1,90,2,1,died,0,yes,4,2
mild,2,3,7,0.4,40,9,2,alive,1,yes,3,
"""
PAIN = ["none", "mild", "severe"]
TIME = "censored(days, status) ~ x"
REFUSED = {
    "no order": ("pain ~ x", "cumulative", {}, "Put the labels of pain in LEVELS"),
    "label left out": ("pain ~ x", "cumulative", {"LEVELS": PAIN[:2]}, "Row 4 has 'severe'"),
    "unseen level": ("pain ~ x", "cumulative", {"LEVELS": [*PAIN, "dire"]}, "No row has 'dire'"),
    "repeated level": ("pain ~ x", "cumulative", {"LEVELS": [*PAIN, "mild"]}, "once"),
    "unused order": ("pain ~ x", "categorical", {"LEVELS": PAIN}, "LEVELS is only for"),
    "two categories": ("status ~ x", "categorical", {}, 'use "bernoulli"'),
    "reference": ("pain ~ x", "categorical", {"BASELINES": {"pain": "No"}}, "pain has only"),
    "changed category": ("I(-stars) ~ x", "cumulative", {}, "write just stars"),
    "no intercept": ("stars ~ 0 + x", "cumulative", {}, "thresholds in place of"),
    "no predictor": ("stars ~ 1", "cumulative", {}, "needs a predictor"),
    "offset": ("stars ~ x + offset(days)", "categorical", {}, "no offset"),
    "no trials": ("hits ~ x", "binomial", {}, r"needs p\(successes, trials\)"),
    "unused trials": ("p(hits, tries) ~ x", "poisson", {}, "needs one column"),
    "too many": ("p(tries, hits) ~ x", "binomial", {}, "Row 3 has 0.* trials. Remove"),
    "swapped": ("p(tries, days) ~ x", "binomial", {}, "Row 4 has 6.*more successes than"),
    "fixed trials": ("p(hits, 5) ~ x", "beta_binomial", {}, "Row 4 has 6.*more successes than"),
    "share of trials": ("p(cover, tries) ~ x", "binomial", {}, "Row 2 has 0.2.*not a share or"),
    "exactly one": ("cover ~ x", "beta", {}, "Row 4 has 1.*change such values in the file"),
    "bare sum": ("percent/100 ~ x", "beta", {}, r"write I\(percent/100\)"),
    "unknown baseline": ("pain ~ x", "categorical", {"BASELINES": {"pan": "mild"}}, "columns are"),
    "status first": ("censored(status, days) ~ x", "weibull", {"EVENT": 1}, "time comes first"),
    "untimed survivors": (
        "censored(until, status) ~ x",
        "weibull",
        {"EVENT": "died"},
        "'alive' have",
    ),
    "percentage": ("percent ~ x", "beta", {}, r"Row 2 has 20.*I\(percent / 100\)"),
    "no status": ("days ~ x", "weibull", {}, r"needs censored\(time, status\)"),
    "no event": (TIME, "weibull", {}, r"Set EVENT.*\['alive', 'died'\]"),
    "unseen event": (TIME, "exponential", {"EVENT": 1}, "Set EVENT"),
    "unused event": ("status ~ x", "bernoulli", {"EVENT": "alive"}, "EVENT is only for"),
    "three fates": ("censored(days, fate) ~ x", "weibull", {"EVENT": 1}, "Recode it as two"),
    "blank status": ("censored(days, gaps) ~ x", "weibull", {"EVENT": "yes"}, "Row 3 has no gaps"),
    "zero time": ("censored(start, status) ~ x", "weibull", {"EVENT": "died"}, "Row 3 has 0"),
}


@pytest.mark.parametrize(("formula", "family", "settings", "cause"), REFUSED.values(), ids=REFUSED)
def test_an_unsuitable_outcome_is_refused_with_the_cause(
    tmp_path, formula, family, settings, cause
):
    table = pd.read_csv(io.StringIO(TABLE), na_filter=False)
    with pytest.raises(ValueError, match=cause):
        analyse(tmp_path, table, formula, family, **settings)


def read(tmp_path, formula, family, **settings):
    (path := tmp_path / "data.csv").write_text(TABLE, encoding="utf-8")
    return run(CELLS[: LAST_READ + 1], FILE=path, FORMULA=formula, FAMILY=family, **settings)


@pytest.mark.parametrize(
    ("family", "settings", "levels"),
    [
        ("cumulative", {}, ["-1", "2", "10"]),
        ("cumulative", {"LEVELS": [10, 2, -1]}, ["10", "2", "-1"]),
        ("categorical", {"BASELINES": {"stars": 10}}, ["10", "-1", "2"]),
    ],
)
def test_numbered_categories_keep_their_order_unless_told(tmp_path, family, settings, levels):
    result = read(tmp_path, "stars ~ x", family, **settings)
    assert result["levels"] == levels
    assert [levels[k] for k in result["observed"]] == ["10", "2", "-1", "2"]


def test_the_capitals_of_levels_do_not_matter(tmp_path):
    assert (
        read(tmp_path, "pain ~ x", "cumulative", LEVELS=["None", "MILD", "severe"])["levels"]
        == PAIN
    )
