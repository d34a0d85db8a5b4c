"""The labs' own fits, and their quadrature, against posteriors that were computed elsewhere."""

import os

import numpy as np
import pandas as pd
import pytest
from bundled import ROOT

from bayeslabs.book import executed_notebook
from bayeslabs.verify import ERRORS, MIME_TYPE

REFERENCE = ROOT.parent / "shared" / "reference" / "posteriors.csv"
PAGES = {
    "penguins": "chapters/03-penguins.md",
    "income": "chapters/04-income-fit.md",
    "wages": "chapters/05-glms.md",
    "frogs": "chapters/05-glms.md",
    "roaches": "chapters/05-glms.md",
    "diabetes": "chapters/06-diabetes-priors.md",
    "classic": "solutions/classic-studies.md",
}


def reported(page):
    """What each labelled `verify.posterior` of the page left in its output."""
    outputs = (out for cell in executed_notebook(page).cells for out in cell.get("outputs", []))
    reports = (output.get("data", {}).get(MIME_TYPE) for output in outputs)
    return {report["label"]: report["figures"] for report in reports if report}


@pytest.mark.skipif(not REFERENCE.exists(), reason="needs ../shared/reference")
@pytest.mark.parametrize("topic", PAGES)
def test_every_reference_model_is_reproduced(topic):
    if topic == "classic" and not os.environ.get("BAYESLABS_DATA"):
        pytest.skip("needs the classic data: set BAYESLABS_DATA")
    table = pd.read_csv(REFERENCE)
    models = table[table.model.str.startswith(topic)].groupby("model")
    assert len(models)
    reports = reported(PAGES[topic])
    for model, rows in models:
        figures = reports[model]
        # Both list the parameters in the formula's order. Derived quantities follow them.
        names = [key.removesuffix(" mean") for key in figures if key.endswith(" mean")]
        assert len(rows) >= len(names)
        for name, row in zip(names, rows.itertuples(), strict=False):
            mean, sd = figures[f"{name} mean"], figures[f"{name} sd"]
            wanted = row.mean, row.sd
            if row.parameter == "sigma^2":  # by the delta method, which is ample at this width
                spread = row.sd / (2 * np.sqrt(row.mean))
                wanted = np.sqrt(row.mean - spread**2), spread
            for found, value in zip((mean, sd), wanted, strict=True):
                assert found["mcmc"] == pytest.approx(value, abs=ERRORS * found["error"]), name
                assert found["exact"] == pytest.approx(value, abs=0.025 * wanted[1]), name
