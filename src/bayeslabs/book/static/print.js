// What print.css cannot do alone: light colours, open answers, and the widths of wide things.
{
  const root = document.documentElement;
  let before;

  addEventListener("beforeprint", () => {
    before ??= {
      theme: root.dataset.theme,
      closed: document.querySelectorAll("article details:not([open])"),
    };
    root.dataset.theme = "light";
    for (const details of before.closed) details.open = true;

    // Kept whole, long code would leave much of a sheet empty, or all of one.
    for (const code of document.querySelectorAll("article pre")) {
      const block = code.closest(".cell_input") ?? code.closest(".highlight");
      block?.classList.toggle("long", code.textContent.split("\n").length > 30);
    }

    // The least width of each, in its own ems, from which follows the largest type that fits.
    const wide = [...document.querySelectorAll("article :is(table, .katex-display)")];
    root.classList.add("measuring");
    const ems = wide.map((one) => one.scrollWidth / parseFloat(getComputedStyle(one).fontSize));
    root.classList.remove("measuring");
    wide.forEach((one, i) => one.style.setProperty("--ems", ems[i] || 1));
  });

  addEventListener("afterprint", () => {
    if (!before) return;
    root.dataset.theme = before.theme;
    for (const details of before.closed) details.open = false;
    before = undefined;
  });
}
