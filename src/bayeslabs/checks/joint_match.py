"""Is this the model that was asked for, where that is no regression? `joint.py` describes both."""

import numpy as np

from bayeslabs.checks.findings import Mistake
from bayeslabs.checks.snapshots import Joint

ROUNDING = 0.015  # of the change in a log prior: allows for figures rounded to three digits


def require_likelihood(given: Joint, wanted: Joint) -> None:
    for name, shape in wanted.shapes.items():
        if name not in given.shapes:
            raise Mistake("wrong-variables", f"The model needs a variable called `{name}`.")
        if given.shapes[name] != shape:
            raise Mistake(
                "wrong-variables",
                f"`{name}` should have the shape {tuple(shape)}, but it has "
                f"{tuple(given.shapes[name])}. What does it have one value for?",
            )
    if given.spare:
        raise Mistake(
            "extra-parameter", f"The question's model has no parameter like `{given.spare[0]}`."
        )
    if {given.prior.shape, given.likelihood.shape} != {wanted.prior.shape}:
        raise Mistake("wrong-likelihood", "The model's density could not be calculated.")
    if not np.isfinite(given.prior[0]):
        raise Mistake(
            "prior-excludes",
            "The model rules out values that the question's allows. Has a variable been fixed, "
            "tied to another, or given a prior with other limits?",
        )
    # Any other values out of its reach are left to the test of its priors.
    wrong = _differing(given.likelihood, wanted.likelihood, 1e-4, 1e-6) & np.isfinite(given.prior)
    # One alone is at some extreme, where a GP's jitter or a rounding error is enough.
    if wrong.sum() > 1 and not _same_posterior(given, wanted):
        raise _diagnose(given, wanted)


def require_priors(given: Joint, wanted: Joint) -> None:
    assert wanted.probes
    for place in range(len(given.prior) - wanted.probes.beyond, len(given.prior)):
        if np.isfinite(given.prior[place]):
            raise Mistake(
                "prior-limits",
                f"The prior on `{wanted.probes.moved[place]}` allows values that the question's "
                "rules out. Check its family, its limits and any ordering.",
            )
    if _same_posterior(given, wanted):
        return
    allowed, alone = ROUNDING * wanted.probes.falls, np.array(wanted.probes.moved) != ""
    # Rounding that does not show while each variable moves alone cannot excuse much when all do.
    seen = np.nansum(np.abs(given.prior - given.prior[0] - wanted.prior + wanted.prior[0])[alone])
    allowed = np.where(alone, allowed, np.minimum(allowed, allowed / 10 + 2 * seen))
    wrong = _differing(given.prior, wanted.prior, 1e-7, 0.005 + allowed)
    moved = {name for name, bad in zip(wanted.probes.moved, wrong, strict=True) if bad}
    # The prior of a group's effects also changes with their sd, which comes before them.
    for name in (name for name in reversed(wanted.shapes) if name in moved):
        raise Mistake(
            "wrong-prior",
            f"The prior on `{name}` is not the question's. Check its family, and what each "
            "argument means. A wrong prior counts even when the data would swamp it.",
        )
    if moved:
        raise Mistake(
            "wrong-prior",
            "Each variable's prior is right while the others stay still, but not when they move "
            "together. Check how one is built from another, such as which way round a matrix goes.",
        )


def _differing(
    mine: np.ndarray, theirs: np.ndarray, rtol: float, atol: np.ndarray | float
) -> np.ndarray:
    """At which probes the change from the first differs, of those where the reference has one."""
    with np.errstate(all="ignore"):
        close = np.isclose(mine - mine[0], theirs - theirs[0], rtol, atol + 1e-11 * abs(theirs[0]))
    return np.asarray(~close & np.isfinite(theirs))


def _same_posterior(given: Joint, wanted: Joint) -> bool:
    """A potential may hold what the reference has as a prior."""
    mine, theirs = (np.sum([one.prior, one.likelihood], axis=0) for one in (given, wanted))
    return not _differing(mine, theirs, 1e-10, 1e-4).any()


def _diagnose(given: Joint, wanted: Joint) -> Mistake:
    assert wanted.probes
    if "censored" in wanted.families and "censored" not in given.families:
        return Mistake(
            "ignored-censoring",
            "The likelihood is not the question's, which allows for outcomes that are only bounds. "
            "`pm.Censored` does that.",
        )
    if (rows := given.outcomes[0]) != wanted.outcomes[0]:
        return Mistake(
            "wrong-rows",
            f"The model observes {rows:,.0f} values, but the question's observes "
            f"{wanted.outcomes[0]:,.0f}.",
        )
    if not np.allclose(given.outcomes, wanted.outcomes):
        return Mistake(
            "wrong-response", "The `observed` values are not the question's, or not on its scale."
        )
    if other := sorted({*given.families} - {*wanted.families}):
        return Mistake(
            "wrong-family", f"The likelihood is of the kind `{other[0]}`, unlike the question's."
        )
    differing, reaching = [], 0
    for name in wanted.shapes:
        own = (np.array(wanted.probes.moved) == name) & np.isfinite(wanted.likelihood)
        mine, theirs = (one[own] - one[0] for one in (given.likelihood, wanted.likelihood))
        if np.allclose(mine, 0) and not np.allclose(theirs, 0):
            return Mistake("unused-parameter", f"`{name}` never reaches the likelihood.")
        reaching += not np.allclose(theirs, 0)
        differing += [f"`{name}`"] * (not np.allclose(mine, theirs, 1e-4, 1e-6))
    if 0 < len(differing) < min(reaching, 3):
        return Mistake(
            "wrong-likelihood",
            "The likelihood responds as the question's does to every variable but "
            f"{' and '.join(differing)}. Look at each line that uses "
            f"{'it' if len(differing) == 1 else 'them'}, argument by argument.",
        )
    return Mistake(
        "wrong-likelihood",
        "The variables and the data are right, but not the way that the likelihood is made from "
        "them. Compare each of its arguments with the question: the terms, signs and indexing.",
    )
