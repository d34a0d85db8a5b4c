// The page's own draws, `{parameter: [[draws of chain 0], ...]}`, as a trace and a pair plot.
{
  const draws = JSON.parse(document.getElementById("explorer-data").textContent);
  const names = Object.keys(draws);
  const chains = draws[names[0]].map((_, chain) => chain);
  const length = draws[names[0]][0].length;

  const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
  const covariance = (xs, ys) => {
    const [x0, y0] = [mean(xs), mean(ys)];
    return mean(xs.map((x, i) => (x - x0) * (ys[i] - y0)));
  };
  const correlation = (xs, ys) =>
    covariance(xs, ys) / Math.sqrt(covariance(xs, xs) * covariance(ys, ys));
  // Axes span all the draws, so that they hold still while the reader changes what is shown.
  const axis = (name) => {
    const all = draws[name].flat();
    return { title: name, min: Math.min(...all), max: Math.max(...all) };
  };

  const [root, controls] = Explorer.open("chains");
  const first = Explorer.select(controls, "Parameter", names);
  const second = Explorer.select(controls, "Paired with", names, 1);
  const which = Explorer.select(controls, "Chains", ["All", ...chains.map((c) => `Chain ${c}`)]);
  const count = Explorer.slider(controls, "Draws", {
    min: 10,
    max: length,
    step: 10,
    value: length,
  });
  const panels = Explorer.add(root, "div", { className: "explorer-panels" });
  const [trace, pair] = [Explorer.chart(panels), Explorer.chart(panels)];
  const readout = Explorer.readout(root);

  const update = () => {
    const [a, b] = [first.value, second.value];
    count.show(count.value);
    const shown = which.selectedIndex ? [which.selectedIndex - 1] : chains;
    const of = (name, chain) => draws[name][chain].slice(0, +count.value);
    const series = (point, style) =>
      shown.map((chain) => {
        const colour = Explorer.colours[chain % Explorer.colours.length];
        const data = of(a, chain).map((value, i) => point(value, i, chain));
        return Explorer.line(`Chain ${chain}`, colour, data, style(colour));
      });
    trace(
      `Trace of ${a}: its value at each draw, one line for each chain.`,
      { title: "Draw", min: 0, max: +count.value },
      axis(a),
      series(
        (y, x) => ({ x, y }),
        (colour) => ({ borderWidth: 1, borderColor: `${colour}bb` }),
      ),
    );
    pair(
      `Pair plot of ${a} against ${b}, one point for each draw.`,
      axis(b),
      axis(a),
      series(
        (y, i, chain) => ({ x: draws[b][chain][i], y }),
        (colour) => ({
          showLine: false,
          pointRadius: 2,
          pointBorderWidth: 0,
          pointBackgroundColor: `${colour}88`,
        }),
      ),
    );
    const [ys, xs] = [a, b].map((name) => shown.flatMap((chain) => of(name, chain)));
    const sorted = ys.toSorted((p, q) => p - q);
    const [low, high] = [0.055, 0.945].map((p) => Explorer.quantile(sorted, p).toPrecision(4));
    readout.textContent =
      `From ${ys.length} draws, ${a} has mean ${mean(ys).toPrecision(4)} and 89% interval ` +
      `${low} to ${high}. Its correlation with ${b} is ${correlation(xs, ys).toFixed(2)}.`;
  };
  controls.addEventListener("input", update);
  update();
}
