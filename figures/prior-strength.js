// A Poisson rate under a Gamma prior: how the prior's strength and the sample size share the say.
{
  const SAMPLE_MEAN = 8.8; // The mean of the lab's ten counts.
  const SIZES = [0, 1, 2, 5, 10, 20, 50, 100, 200, 500];
  const WEIGHTS = [0.5, 1, 2, 5, 10, 20, 50, 100];
  const STEP = 0.01;
  const SHOWN = 25;
  const rates = Array.from({ length: 12000 }, (_, i) => (i + 0.5) * STEP);

  // The Gamma density on the grid, normalised there just as the lab's tables are.
  const gamma = (shape, rate) => {
    const logs = rates.map((x) => (shape - 1) * Math.log(x) - rate * x);
    const top = Math.max(...logs);
    const heights = logs.map((log) => Math.exp(log - top));
    const area = heights.reduce((sum, height) => sum + height) * STEP;
    return heights.map((height) => height / area);
  };
  const quantile = (density, p) => {
    let mass = 0;
    return rates[density.findIndex((height) => (mass += height * STEP) >= p)];
  };
  const points = (density) =>
    rates.map((x, i) => ({ x, y: density[i] })).filter(({ x }, i) => x < SHOWN && i % 2 === 0);
  const hours = (n) => `${n} hour${n === 1 ? "" : "s"}`;

  const [root, controls] = Explorer.open("prior-strength");
  const centre = Explorer.slider(controls, "Prior mean", { min: 2, max: 20, value: 14 });
  const strength = Explorer.slider(controls, "Prior is worth", {
    max: WEIGHTS.length - 1,
    value: WEIGHTS.indexOf(2),
  });
  const size = Explorer.slider(controls, "Sample size", {
    max: SIZES.length - 1,
    value: SIZES.indexOf(10),
  });
  const draw = Explorer.chart(root);
  const readout = Explorer.readout(root);

  const update = () => {
    const [mean, weight, n] = [+centre.value, WEIGHTS[strength.value], SIZES[size.value]];
    centre.show(mean);
    strength.show(hours(weight));
    size.show(hours(n));
    const [shape, rate] = [mean * weight + n * SAMPLE_MEAN, weight + n];
    const posterior = gamma(shape, rate);
    const [low, high] = [0.055, 0.945].map((p) => quantile(posterior, p).toFixed(1));
    const [blue, red, green] = Explorer.colours;
    const curves = [
      Explorer.line("Prior", green, points(gamma(mean * weight, weight)), { borderDash: [7, 4] }),
      Explorer.line("Posterior", blue, points(posterior), {
        fill: "origin",
        backgroundColor: `${blue}44`,
      }),
    ];
    if (n > 0) {
      const likelihood = points(gamma(n * SAMPLE_MEAN + 1, n));
      curves.splice(1, 0, Explorer.line("Likelihood", red, likelihood, { borderDash: [2, 3] }));
    }
    draw(
      "The prior, the likelihood scaled to an area of one, and the posterior of the rate.",
      { title: "Rate (calls per hour)", min: 0, max: SHOWN },
      { title: "Density", min: 0 },
      curves,
    );
    readout.textContent =
      `Posterior mean ${(shape / rate).toFixed(2)}, 89% interval ${low} to ${high}. ` +
      `The prior has ${Math.round((100 * weight) / rate)}% of the weight` +
      (n > 0 ? `, and the data, whose mean is held at ${SAMPLE_MEAN}, have the rest.` : ".");
  };
  controls.addEventListener("input", update);
  update();
}
