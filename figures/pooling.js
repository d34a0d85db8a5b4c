// The page's counties, pooled by the lab's rule for a value of tau that the reader sets.
{
  const { houses, means, sigma, tau, marked } = JSON.parse(
    document.getElementById("explorer-data").textContent,
  );
  const TAUS = [0, 0.05, 0.1, 0.15, 0.2, tau, 0.5, 0.75, 1, 2, 5];
  const sum = (values) => values.reduce((total, value) => total + value);
  // Counties with equally many houses are set a little apart.
  const places = houses.map((n, j) => n * (0.88 + 0.24 * ((j * 0.618) % 1)));
  const dots = (label, colour, values, style) =>
    Explorer.line(label, colour, values.map((y, j) => ({ x: places[j], y })), {
      showLine: false,
      pointRadius: 3,
      borderWidth: 1,
      ...style,
    });

  const afterBuildTicks = (axis) => (axis.ticks = [1, 3, 10, 30, 100].map((value) => ({ value })));

  const [root, controls] = Explorer.open("pooling");
  const spread = Explorer.slider(controls, "Sd between counties, τ", {
    max: TAUS.length - 1,
    value: TAUS.indexOf(tau),
  });
  const chart = Explorer.chart(root);
  const readout = Explorer.readout(root);

  const update = () => {
    const chosen = TAUS[spread.value];
    spread.show(chosen === tau ? `${tau} (estimated)` : chosen);
    const precisions = houses.map((n) => 1 / (chosen ** 2 + sigma ** 2 / n));
    const overall = sum(means.map((mean, j) => mean * precisions[j])) / sum(precisions);
    const weights = precisions.map((precision) => chosen ** 2 * precision);
    const pooled = means.map((mean, j) => overall + weights[j] * (mean - overall));
    chart(
      "Each county's own mean and its pooled estimate, against its number of houses.",
      { title: "Houses measured", type: "logarithmic", min: 0.8, max: 150, afterBuildTicks },
      { title: "Basement log radon", min: 0, max: 3.2 },
      [
        dots("Pooled", Explorer.colours[0], pooled),
        dots("Own mean", Explorer.colours[1], means, { backgroundColor: "transparent" }),
      ],
    );
    readout.textContent =
      `Lac qui Parle's own mean gets a weight of ${weights[marked].toFixed(2)}, and its estimate ` +
      `is ${pooled[marked].toFixed(2)}. The mean of the counties is ${overall.toFixed(2)}.`;
  };
  controls.addEventListener("input", update);
  update();
}
