"""Pay once for what the first fit in a process costs: imports, rewrite tables and Numba's own."""

import logging
import warnings


def warm() -> None:
    """Use the libraries as a lab does, on made-up numbers, and leave their settings as found."""
    import arviz as az
    import bambi as bmb
    import matplotlib.pyplot as plt
    import numpy as np
    import pandas as pd
    import scipy.stats  # noqa: F401
    import seaborn as sns

    import bayeslabs.datasets  # noqa: F401
    from bayeslabs.notebooks.shell import Shell

    Shell.instance()
    logging.disable()
    with warnings.catch_warnings(action="ignore"):
        rng = np.random.default_rng(0)
        table = pd.DataFrame({"x": rng.normal(size=20), "y": rng.normal(size=20)})
        model = bmb.Model("y ~ x", table)
        idata = model.fit(100, 100, inference_method="nutpie", random_seed=0, progressbar=False)
        model.predict(idata, kind="response")
        az.summary(idata, var_names=["x"])
        sns.histplot(table, x="x")
        plt.close("all")
    logging.disable(logging.NOTSET)
