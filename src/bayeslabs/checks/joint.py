"""Describe any PyMC model by its log densities at chosen values of its named variables.

A named variable may be a parameter or a `Deterministic`. The densities are those of the named
variables, so they are the same for a centred model and a non-centred one.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.replace import vectorize_graph
from scipy import linalg

from bayeslabs.checks import graphs
from bayeslabs.checks.density import Unsupported
from bayeslabs.checks.snapshots import Joint, Other, Probes, Snapshot

MAX_PARAMETERS = 1_000
STEPS = 10.0 ** np.arange(-4, 4.1, 0.5)
EDGE = 35  # on the sampler's scale, this is as near to a limit as a number can get
FALL = 1.5  # of the log prior, for each element moved: far enough to tell its shape


def _graph(model: Any) -> Any:
    if hasattr(model, "backend"):  # a Bambi model
        if not model.built:
            model.build()
        return model.backend.model
    return model


class _Densities:
    """Functions of one vector, which holds every parameter on the scale where it is unbounded."""

    def __init__(self, model: Any, names: Sequence[str]) -> None:
        with graphs.uncompiled():
            self.start = model.initial_point(0)
            prior = pt.stack([one.sum() for one in model.logp(model.free_RVs, sum=False)])
            data = [*model.observed_RVs, *model.potentials]
            likelihood = model.logp(data) if data else pt.constant(0.0)
            named = model.replace_rvs_by_values([model[name] for name in names])
            (prior, likelihood, *named), vector = pm.pytensorf.join_nonshared_inputs(
                self.start, [prior, likelihood, *named], model.value_vars
            )
        self.owners = np.repeat(
            [one.name for one in model.value_vars],
            [self.start[v.name].size for v in model.value_vars],
        )
        self.order = [model.rvs_to_values[one].name for one in model.free_RVs]  # of the priors
        self.origin = np.concatenate([self.start[one.name].ravel() for one in model.value_vars])
        self.densities = graphs.evaluator([vector], [prior, likelihood])
        batch = pt.matrix()
        # Adding nothing gives a constant the batch's axis too.
        self.batched = graphs.evaluator(
            [batch], vectorize_graph([one + 0 * vector[0] for one in named], {vector: batch})
        )

    def named(self, points: np.ndarray) -> np.ndarray:
        return np.hstack([one.reshape(len(points), -1) for one in self.batched(points)])

    def jacobian(self, point: np.ndarray) -> np.ndarray:
        steps = 1e-6 * (1 + np.abs(point))
        ahead, behind = np.split(
            self.named(point + np.vstack([np.diag(steps), -np.diag(steps)])), 2
        )
        return np.asarray((ahead - behind).T / (2 * steps))

    def solve(self, target: np.ndarray, point: np.ndarray) -> np.ndarray | None:
        """Where the named variables have these values, by Newton's method."""
        for _ in range(40):
            gap = target - self.named(point[None])[0]
            if np.all(np.abs(gap) <= 1e-9 * (np.abs(target) + 1e-3)):
                return point
            if not np.isfinite(jacobian := self.jacobian(point)).all():
                break
            step = np.linalg.lstsq(jacobian, gap)[0]
            tried = point + step * 0.5 ** np.arange(20)[:, None]
            misses = np.nan_to_num(np.linalg.norm(target - self.named(tried), axis=1), nan=np.inf)
            if misses.min() > 0.999 * np.linalg.norm(gap):
                break
            point = tried[misses.argmin()]
        return None

    def at(self, point: np.ndarray) -> tuple[float, float]:
        prior, likelihood = self.densities(point)
        stretch = np.abs(np.diag(linalg.qr(self.jacobian(point), mode="r", check_finite=False)[0]))
        return float(prior.sum() - np.log(stretch).sum()), float(likelihood)

    def reached(self, target: np.ndarray, start: np.ndarray) -> tuple[float, float]:
        return (np.nan, np.nan) if (point := self.solve(target, start)) is None else self.at(point)

    def spare(self) -> list[str]:
        """The parameters that can move while every named variable stays still."""
        jacobian = self.jacobian(self.origin + 0.1 * np.cos(np.arange(len(self.origin))))
        free = linalg.null_space(jacobian / np.linalg.norm(jacobian, axis=0).clip(1e-300), 1e-7)
        loose = dict.fromkeys(self.owners[np.abs(free).sum(axis=1) > 1e-3])
        return [_untransformed(name) for name in loose]


def _untransformed(name: str) -> str:
    util = pm.util
    return str(util.get_untransformed_name(name) if util.is_transformed_name(name) else name)


def _outline(model: Any, names: Sequence[str]) -> Joint:
    own = [name for name in names if name in model.named_vars]
    shapes = graphs.shapes(model, [model[name] for name in own])
    y = np.concatenate([[], *(graphs.observed(model, v).ravel() for v in model.observed_RVs)])
    return Joint(
        shapes={name: list(shape) for name, shape in zip(own, shapes, strict=True)},
        families=sorted({graphs.kind(one) for one in model.observed_RVs}),
        outcomes=np.array([len(y), y.mean(), y.std()] if len(y) else [0.0, 0, 0]),
        prior=np.empty(0),
        likelihood=np.empty(0),
    )


def observe(probes: Probes, model: Any) -> Snapshot | Any:
    """A student's model at the reference's probes. Anything else is left as it is."""
    if not isinstance(model := _graph(model), pm.Model):
        return model
    if model.discrete_value_vars:
        return Other("one with a discrete parameter. Sum that out, as `pm.Mixture` does")
    if not model.free_RVs:
        return Other("one with no parameters")
    found = _outline(model, list(probes.values))
    if found.shapes != {name: list(one.shape[1:]) for name, one in probes.values.items()}:
        return found
    if sum(map(np.prod, graphs.shapes(model, model.free_RVs))) > 2 * MAX_PARAMETERS:
        return Other("a model with far more parameters than the question's")
    with np.errstate(all="ignore"):
        return _measured(found, _Densities(model, list(probes.values)), probes)


def _measured(found: Joint, densities: _Densities, probes: Probes) -> Joint:
    found.spare = densities.spare()
    if found.spare:
        return found
    targets = np.hstack([one.reshape(len(one), -1) for one in probes.values.values()])
    results, last = [], densities.origin
    for number, target in enumerate(targets):
        start = last.copy()
        for name, values in probes.starts.items():
            if np.sum(own := densities.owners == name) == values.shape[1]:
                start[own] = values[number]
        point = densities.solve(target, start)
        results.append((np.nan, np.nan) if point is None else densities.at(point))
        last = last if number or point is None else point
    found.prior, found.likelihood = np.array(results).T
    return found


def reference(model: Any, mentioned: Sequence[str] | None = None) -> Joint:
    """With probes, of those of its variables that are `mentioned`, or else of its parameters."""
    graph = _graph(model)
    if graph is not model:  # Bambi keeps the draws of a group's effects, and not of their offsets
        mentioned = [one.name.removesuffix("_offset") for one in graph.free_RVs]
    elif mentioned is None:
        mentioned = [one.name for one in graph.free_RVs]
    unobserved = {one.name for one in graph.unobserved_RVs}
    names = [name for name in graph.named_vars if name in mentioned and name in unobserved]
    if graph.discrete_value_vars:
        raise Unsupported(f"`{graph.discrete_value_vars[0]}` is discrete. Sum it out")
    if sum(map(np.prod, graphs.shapes(graph, graph.free_RVs))) > MAX_PARAMETERS:
        raise Unsupported(f"it has over {MAX_PARAMETERS:,} parameters")
    with np.errstate(all="ignore"):
        densities = _Densities(graph, names) if names else None
        if not densities or (spare := densities.spare()):
            left = spare[0] if densities else graph.free_RVs[0]
            raise Unsupported(
                f"the question does not name `{left}`. Give students its name in backticks, or "
                "that of a `Deterministic` made from it"
            )
        found = _outline(graph, names)
        probes = _probes(densities, found.shapes)
        found = _measured(found, densities, probes)
    if not np.isfinite(
        [*found.prior[: len(found.prior) - probes.beyond], found.likelihood[0]]
    ).all():
        raise Unsupported("its density is not finite near its initial values")
    found.probes = probes
    return found


def _probes(densities: _Densities, shapes: Mapping[str, list[int]]) -> Probes:
    """Each parameter goes a long way and a short way, in two opposite directions. Then all go."""
    rng = np.random.default_rng(0)

    def fall(start: np.ndarray, point: np.ndarray, name: str) -> float:
        change = densities.densities(point)[0] - densities.densities(start)[0]
        return float(abs(change[densities.order.index(name)]) + 0 * change.sum())

    def moves(start: np.ndarray, name: str) -> list[np.ndarray]:
        own, found = densities.owners == name, []
        direction = own * rng.uniform(0.5, 1.5, len(own)) * rng.choice([-1, 1], len(own))
        for sign in (1, -1):
            far = start
            for point in (start + sign * step * direction for step in STEPS):
                if not (fallen := fall(start, point, name) / own.sum()) < 30:
                    break
                far = point
                if fallen > FALL:
                    break
            found += [far, start + (far - start) / 100]
        return found

    # At the initial values, a zero may hide whatever it multiplies.
    origin, parameters = densities.origin, densities.order
    base = origin + sum(moves(origin, name)[1] - origin for name in parameters)
    pairs = [(point, name) for name in parameters for point in moves(base, name)]
    alone = np.array([point for point, _ in pairs])
    # Only these show how one variable's prior depends on another, as through a correlation.
    # Over many groups the effects of a correlation cancel, unless they all move the same way.
    shifts = [(alone[first::4] - base).sum(axis=0) / 2 for first in (0, 2)]
    together = [base + one for one in (*shifts, np.abs(shifts[0]), -np.abs(shifts[1]))]
    points = np.array([base, *alone, *together])
    falls = [0, *(fall(base, *pair) for pair in pairs)]
    falls += [sum(fall(base, point, name) for name in parameters) for point in together]
    edges = [base + side * EDGE * (densities.owners == n) for n in parameters for side in (1, -1)]
    inside, limits = densities.named(points), densities.named(np.array(edges))
    beyond = [
        target
        for target in limits + 0.02 * (limits - inside[0])
        if np.abs(target).max() < 1e12 and not np.isfinite(densities.reached(target, base)[0])
    ]
    every = np.vstack([inside, *beyond])
    pieces = np.split(every, np.cumsum([int(np.prod(one)) for one in shapes.values()])[:-1], axis=1)
    values = {n: one.reshape(-1, *shapes[n]) for n, one in zip(shapes, pieces, strict=True)}
    moved = [
        next((name for name, one in values.items() if np.any(one[number] != one[0])), "")
        for number in range(len(every))
    ]
    moved[1 + len(alone) : len(points)] = [""] * len(together)
    starts = np.vstack([points, *[base] * len(beyond)])
    own = {name: starts[:, densities.owners == name] for name in parameters}
    return Probes(values, moved, np.append(falls, [0] * len(beyond)), own, len(beyond))
