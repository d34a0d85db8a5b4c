"""Mistakes that are worth a message of their own. Each is an edit to the solution."""

from bayeslabs.checks.kit import Known

CHECKS = [
    Known(
        "rise_interval",
        "ratio-not-change",
        {"100 * (np.exp": "(np.exp", ") - 1)": "))"},
        "this is the ratio of two wages. Turn it into the percentage by which one is higher.",
        credit=0.5,
    ),
    Known(
        "p_above",
        "threshold-not-logged",
        {"np.exp(simulated)": "simulated"},
        "no simulated worker gets there. Are the predictions in dollars, as the threshold is?",
    ),
]
