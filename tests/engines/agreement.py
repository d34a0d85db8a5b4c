"""Compare draws with other draws, or with published figures, within Monte Carlo error."""

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from bundled import ROOT

from bayeslabs.verify import ERRORS

REFERENCE = ROOT.parent / "shared" / "reference" / "posteriors.csv"


def estimates(draws):
    """The mean and the sd of (chain, draw) values, each with its standard error."""
    values = np.asarray(draws)
    errors = [array_stats.mcse(values, method=method) for method in ("mean", "sd")]
    return np.array([values.mean(), values.std()]), np.array(errors)


def assert_near(draws, wanted, error, name):
    found, own_error = estimates(draws)
    gaps = np.abs(found - wanted) / np.hypot(own_error, error)
    assert (gaps <= ERRORS).all(), f"{name} has mean and sd {found}, not {wanted}"


def assert_same(first, second, names):
    for name in names:
        assert_near(first.posterior[name], *estimates(second.posterior[name]), name)


def assert_matches_reference(model, draws):
    """`draws` holds the model's parameters, in the order in which the table lists them."""
    if not REFERENCE.exists():
        pytest.skip("needs ../shared/reference")
    rows = pd.read_csv(REFERENCE).set_index("model").loc[model]
    for values, row in zip(draws, rows.itertuples(), strict=True):
        # The table's own error: it was computed from about 300,000 effective draws at worst.
        assert_near(values, [row.mean, row.sd], row.sd / 300_000**0.5, row.parameter)
