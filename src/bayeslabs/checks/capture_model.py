"""Take a snapshot of a Bambi model: its data, design matrices and priors."""

from contextlib import suppress
from typing import Any

import numpy as np

from bayeslabs.checks.snapshots import Column, Group, Model, Predictor, Prior, Scalar

RESPONSE_KINDS = ("censored", "constrained", "truncated", "weighted")
LEVELLED = ("categorical", "cumulative", "dirichlet_multinomial", "multinomial", "sratio")


def capture_model(model: Any) -> Model:
    found = _described(model)
    # After `set_priors`, Bambi takes every prior for the user's, even those that it chose itself.
    if any(getattr(model, "_added_priors", {}).values()):
        with suppress(Exception):  # the formula may call a function that only the notebook has
            stock = _described(type(model)(model.formula, model.data, family=model.family)).priors
            for label, prior in found.priors.items():
                prior.default = (prior.name, prior.args) == (stock[label].name, stock[label].args)
    return found


def _described(model: Any) -> Model:
    response = model.response_term
    y = np.array(response.data, float)
    binomial = model.family.name in ("binomial", "beta_binomial", "zero_inflated_binomial")
    extras = [f"a {kind} response" for kind in RESPONSE_KINDS if getattr(response, f"is_{kind}")]
    extras += ["a response with several levels"] * (model.family.name in LEVELLED)
    extras += ["a potential"] * bool(model.potentials)
    predictors = {
        name: _predictor(model, name, component, extras)
        for name, component in model.conditional_parameters.items()
    }
    marginal = model.marginal_parameters
    fixed = {n: float(c.prior) for n, c in marginal.items() if isinstance(c.prior, int | float)}
    return Model(
        family=str(model.family.name),
        response=str(response.name),
        y=y.reshape(len(y), -1)[:, 0],
        trials=y[:, 1] if binomial else np.ones(len(y)),
        predictors=predictors,
        scalars={n: _scalar(c.alias or n, c.prior) for n, c in marginal.items() if n not in fixed},
        fixed=fixed,
        extras=extras,
    )


def _predictor(model: Any, name: str, component: Any, extras: list[str]) -> Predictor:
    rows = model.response_term.shape[0]
    intercept = component.intercept_term
    columns = []
    for term in [intercept] * bool(intercept) + list(component.common_terms.values()):
        label = term.alias or term.name
        levels = next(iter(term.coords.values()), None)
        for i, values in enumerate(np.array(term.data, float).reshape(rows, -1).T):
            prior = _prior(term.prior, i)
            prior.default = bool(term.prior.auto_scale and model.auto_scale)
            columns.append(
                Column(
                    label=label if levels is None else f"{label}[{levels[i]}]",
                    term=term.name,
                    values=values,
                    prior=prior,
                    categorical=bool(term.categorical),
                    intercept=term is intercept,
                )
            )

    groups = []
    for term in component.group_specific_terms.values():
        args = term.prior.args
        plain = term.prior.name == "Normal" and hasattr(args.get("sigma"), "args")
        if not plain or args.get("mu", 0) != 0 or len(term.coords) > 1:
            extras.append(f"group effects `{term.name}` of an unusual form")
            continue
        label = term.alias or term.name
        prior = _prior(args["sigma"])
        prior.default = bool(term.prior.auto_scale)
        groups.append(
            Group(
                term=label,
                levels=[str(level) for level in term.groups],
                index=np.array(term.group_index, float).ravel(),
                values=np.array(term.predictor, float).ravel(),
                scale_label=f"{label}_{term.hyperprior_alias.get('sigma', 'sigma')}",
                prior=prior,
            )
        )

    extras += ["a Gaussian process"] * bool(component.hsgp_terms)
    offsets = [np.ravel(term.data) for term in component.offset_terms.values()]
    return Predictor(
        link=str(model.family.link[name].name),
        columns=columns,
        groups=groups,
        offset=sum(offsets, np.zeros(rows)),
        centred=bool(model.center_predictors and intercept),
    )


def _prior(prior: Any, level: int = 0) -> Prior:
    if prior.dist is not None:
        return Prior("custom", {})
    args = {
        key: float(np.ravel(value)[level if np.size(value) > 1 else 0])
        for key, value in prior.args.items()
        if key != "initval" and np.asarray(value).dtype.kind in "fiu"
    }
    return Prior(str(prior.name), args)


def _scalar(label: str, prior: Any) -> Scalar:
    if prior.dist is not None:
        return _custom_scalar(label, prior)
    described = _prior(prior)
    described.default = bool(prior.auto_scale)
    return Scalar(label, described, label)


def _custom_scalar(label: str, prior: Any) -> Scalar:
    """Read a prior written as a function by its density, however it is built or named.

    The ones recognised put an inverse gamma on sigma or its square, or a gamma on the precision.
    """
    import pymc as pm

    unknown = Scalar(label, Prior("custom", {}), label)
    with pm.Model(model=None) as scratch:
        result = prior.dist(label, **prior.args)
    if len(scratch.free_RVs) != 1:
        return unknown
    (source,) = scratch.free_RVs
    at_4, at_9 = (float(result.eval({source: x}, mode="FAST_COMPILE")) for x in (4.0, 9.0))
    power = next((p for p in (1, 0.5, -0.5) if np.allclose([at_4, at_9], [4**p, 9**p])), None)
    if power is None:
        return unknown

    # If sigma**k is inverse gamma, the log density of log(sigma) is linear in the terms below.
    x = np.geomspace(0.1, 10, 7)
    density, sigma = pm.logp(source, x).eval(mode="FAST_COMPILE") + np.log(x), x**power
    if not np.isfinite(density).all():
        return unknown
    for name, k in (("InverseGamma", 1), ("SqrtInverseGamma", 2)):
        terms = np.column_stack([np.ones_like(x), -k * np.log(sigma), -(sigma**-k)])
        solution = np.linalg.pinv(terms) @ density
        _, alpha, beta = (float(f"{value:.7g}") for value in solution)
        if np.allclose(terms @ solution, density, rtol=1e-7) and min(alpha, beta) > 1e-9:
            return Scalar(label, Prior(name, {"alpha": alpha, "beta": beta}), source.name, power)
    return unknown
