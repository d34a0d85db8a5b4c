"""The programs that lab 5's own cells do not run: those of labs 3 and 6, and of the exercises."""

import re
from functools import cache

import arviz as az
import bambi as bmb
import numpy as np
import pyjags
import pymc as pm
import pytest
from agreement import assert_matches_reference, assert_near, estimates
from bundled import COURSE, ROOT

from bayeslabs import load, verify
from bayeslabs.authoring.rehearsal import Rehearsal
from bayeslabs.authoring.sampler import Sampler
from bayeslabs.notebooks.solution import parse

PROGRAMS = ROOT / "chapters" / "programs"
PENGUINS = load("penguins").dropna(subset="bill_depth_mm")
SPECIES = PENGUINS["species"].astype("category").cat.codes.to_numpy()
DIABETES = load("diabetes").eval("male = sex - 1")
PREDICTORS = ["age", "male", "bmi", "bp"]
MODELS = {
    "penguins_pooled": "penguins_pooled",
    "penguins_loop": "penguins_species",
    "penguins_vectorised": "penguins_species",
    "penguins_predict": "penguins_species",
    "diabetes_centred": "diabetes_centred",
}


def sample(model, data):
    fit = model.sample(data, chains=4, seed=1, iter_sampling=2000, show_progress=False)
    return az.from_cmdstanpy(fit)


@pytest.fixture(scope="module")
def stan(compiled):
    @cache
    def fit(name):
        if name.startswith("penguins"):
            data = {"K": 3, "species": SPECIES + 1, "bill_depth": PENGUINS["bill_depth_mm"]}
            data["N"] = len(PENGUINS)
        else:
            data = {"K": 4, "X": DIABETES[PREDICTORS], "y": DIABETES["progression"]}
            data["N"] = len(DIABETES)
        return sample(compiled((PROGRAMS / f"{name}.stan").read_text("utf-8")), data)

    return fit


def root_inverse_gamma(name, alpha, beta, dims=None):
    def root(alpha, beta, size):
        return pm.math.sqrt(pm.InverseGamma.dist(alpha, beta, size=size))

    return pm.CustomDist(name, alpha, beta, dist=root, transform=pm.distributions.transforms.log)


@cache
def bambi(name):
    """The draws of each parameter, in the order in which the Stan program declares them."""
    if name == "diabetes_centred":
        table = DIABETES[["progression", *PREDICTORS]]
        wide = bmb.Prior("Normal", mu=0, sigma=10)
        sigma = bmb.Prior("SqrtInverseGamma", alpha=3, beta=1, dist=root_inverse_gamma)
        priors = {"Intercept": wide, "common": wide, "sigma": sigma}
        formula = f"progression ~ {' + '.join(PREDICTORS)}"
        return fitted(bmb.Model(formula, table - table.mean(), priors=priors), "sigma")
    term, formula = ("Intercept", "1") if name == "penguins_pooled" else ("species", "0 + species")
    priors = {term: bmb.Prior("Normal", mu=17, sigma=2), "sigma": bmb.Prior("Exponential", lam=1)}
    return fitted(bmb.Model(f"bill_depth_mm ~ {formula}", PENGUINS, priors=priors), "sigma")


def fitted(model, scale):
    idata = model.fit(inference_method="nutpie", chains=4, random_seed=1, progressbar=False)
    terms = [term for term in model.parameters["mu"].terms if not term.startswith("offset")]
    return elements(idata, *terms, scale)


def elements(idata, *names):
    """One (chain, draw) array for each element of these variables."""
    arrays = (np.atleast_3d(idata.posterior[name]) for name in names)
    return [values for array in arrays for values in np.moveaxis(array, -1, 0)]


def assert_agree(found, wanted):
    for number, (mine, theirs) in enumerate(zip(found, wanted, strict=True)):
        assert_near(mine, *estimates(theirs), f"parameter {number}")


def test_no_program_is_left_out():
    lab = (ROOT / "chapters" / "05-glms.md").read_text("utf-8")
    run_by_lab = set(re.findall(r'run_\w+\("programs/([\w.]+)"', lab))
    assert {p.name for p in PROGRAMS.glob("*.*")} == run_by_lab | {f"{n}.stan" for n in MODELS}


@pytest.mark.parametrize("name", MODELS)
def test_stan_agrees_with_bambi(stan, name):
    names = ["mu", "sigma"] if name.startswith("penguins") else ["alpha", "beta", "sigma"]
    verify.healthy(stan(name).map_over_datasets(drop_replicates))
    assert_agree(elements(stan(name), *names), bambi(MODELS[name]))


def drop_replicates(group):
    return group.drop_vars("bill_depth_rep", errors="ignore")


@pytest.mark.parametrize("name", [name for name in MODELS if name.startswith("penguins")])
def test_the_penguins_agree_with_the_reference(stan, name):
    assert_matches_reference(MODELS[name], elements(stan(name), "mu", "sigma"))


def test_diabetes_agrees_with_the_reference(stan):
    draws = elements(stan("diabetes_centred"), "alpha", "beta", "sigma_squared", "alpha_original")
    _, *slopes, variance, intercept = draws
    patient = intercept + np.tensordot([60, 1, 25, 85], slopes, axes=1)
    outcome = np.random.default_rng(1).normal(patient, variance**0.5)
    assert_matches_reference("diabetes_centred", [*draws, patient, outcome])


def test_generated_quantities_replicate_each_penguin_from_its_species(stan):
    posterior = stan("penguins_predict").posterior
    means = posterior["mu"].to_numpy()[..., SPECIES]
    errors = (posterior["bill_depth_rep"].to_numpy() - means) / np.atleast_3d(posterior["sigma"])
    assert_near(errors.reshape(4, -1)[:, :20_000], [0, 1], 0, "the standardised replicate")


def exercise_program(language):
    text = (ROOT / "solutions" / "05-glms.md").read_text("utf-8")
    (program,) = re.findall(rf"^```{language}\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)
    return program


def solved(name):
    rehearsal = Rehearsal(COURSE, parse(COURSE.solution("05-glms")), Sampler())
    return rehearsal.play(only=rehearsal.needed({name}, calls=False))[""][name]


def test_the_jags_program_to_translate_is_the_model_that_the_check_wants():
    wages = solved("jags_model").data
    data = {"N": len(wages), **wages[["log_wage", "education", "member"]]}
    model = pyjags.Model(exercise_program("jags"), data, seed=1, progress_bar=False)
    model.update(500)
    names = ["alpha", "b_school", "b_member", "sigma"]
    idata = pyjags.from_pyjags(model.sample(2000, vars=names))
    verify.healthy(idata)
    assert_agree(elements(idata, *names), fitted(solved("jags_model"), "sigma"))


def test_the_stan_program_to_translate_is_the_model_that_the_check_wants(compiled):
    roaches = load("roaches")
    idata = sample(compiled(exercise_program("stan")), {"N": len(roaches), **roaches})
    verify.healthy(idata)
    assert_agree(elements(idata, "a", "b", "phi"), fitted(solved("stan_model"), "alpha"))
