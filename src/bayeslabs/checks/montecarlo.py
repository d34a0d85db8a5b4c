"""Reference draws, and how far an honest run may stray from them."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from bayeslabs.checks import exact, sampling, snapshots
from bayeslabs.checks.capture import capture
from bayeslabs.checks.capture_model import capture_model
from bayeslabs.checks.density import Unsupported

ERRORS = 5  # a tolerance is this many standard errors of the weakest acceptable run
BATCHES = 200

_stream: ContextVar[np.random.Generator] = ContextVar("stream")
_spare = np.random.default_rng(0)  # for a test that is not a statistic of the draws


class Reference:
    """The model that an exercise asks for. `build` returns it, or a snapshot of it."""

    def __init__(self, build: Callable[[], Any]) -> None:
        self.build = build

    @cached_property
    def model(self) -> snapshots.Model:
        built = self.build()
        return built if isinstance(built, snapshots.Model) else capture_model(built)

    @cached_property
    def draws(self) -> pd.DataFrame:
        """The posterior by quadrature or, where that is out of reach, from a long run."""
        try:
            return independent_draws(snapshots.pack(self.model))
        except Unsupported:
            if isinstance(built := self.build(), snapshots.Model):
                raise
        settings = {"chains": 4, "random_seed": 0, "target_accept": 0.95, "progressbar": False}
        fit = capture(built.fit(exact.DRAWS // 4, inference_method="nutpie", **settings))
        assert isinstance(fit, snapshots.Fit)
        return sampling.trusted_draws(self.model, fit)


@lru_cache(maxsize=16)
def independent_draws(packed: bytes) -> pd.DataFrame:
    model = snapshots.unpack(packed)
    assert isinstance(model, snapshots.Model)
    return exact.posterior(model)


def rng(draws: pd.DataFrame) -> np.random.Generator:
    """The generator for predictions from these draws. Each call carries on where the last ended."""
    return _stream.get(_spare)


def calculate[T](compute: Callable[[pd.DataFrame], T], draws: pd.DataFrame) -> T:
    """With random numbers that are repeatable, but different for each batch of draws."""
    token = _stream.set(np.random.default_rng(int(draws.index.to_numpy().sum())))
    try:
        return compute(draws)
    finally:
        _stream.reset(token)


def tolerance(statistic: Callable[[pd.DataFrame], np.ndarray], draws: pd.DataFrame) -> np.ndarray:
    """`ERRORS` times the sd of the statistic over runs of `MIN_ESS` independent draws.

    It does not depend on the student's run, so wide error bars buy nothing.
    """
    picks = np.random.default_rng(0).integers(len(draws), size=(BATCHES, sampling.MIN_ESS))
    return ERRORS * np.std(
        [calculate(statistic, draws.take(rows)) for rows in picks], axis=0, ddof=1
    )


def centre_and_width(values: np.ndarray) -> np.ndarray:
    """The mean of each column, and a width that heavy tails do not upset."""
    lower, upper = np.quantile(values, [0.1, 0.9], axis=0)
    return np.array([values.mean(axis=0), upper - lower])


def rounded(values: np.ndarray, digits: int = 7) -> Any:
    """An array as nested lists, short enough to store."""
    return np.vectorize(lambda x: float(f"{x:.{digits}g}"))(values).tolist()
