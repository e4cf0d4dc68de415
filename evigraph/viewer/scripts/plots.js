// Dot plots, laid out in percentages so that they follow the page's width and colours.

/** Each point has a `label` and a `value`, and may have an `interval` and `dots`. */
function dotPlot({ axis, points }) {
  const values = points.flatMap((p) => [p.value, ...(p.interval ?? []), ...(p.dots ?? [])]);
  const { ticks, at } = scale(values.filter((value) => value != null));
  const mark = (kind, value) => el(`i.${kind}`, { style: { left: `${at(value)}%` } });
  const bar = ([low, high]) =>
    el("i.bar", { style: { left: `${at(low)}%`, width: `${at(high) - at(low)}%` } });
  const row = ({ label, value, interval, dots = [] }) => {
    const range = interval ? ` (${interval.map((end) => number(end)).join(" to ")})` : "";
    const text = `${label}: ${number(value)}${range}`;
    const track = el(
      "div.track",
      { role: "img", "aria-label": text, title: text },
      ticks.map((tick) => mark("rule", tick)),
      interval && bar(interval),
      dots.map((dot) => mark("dot", dot)),
      value != null && mark("mean", value),
    );
    return [el("div.label", label), track];
  };
  const tickLabel = (tick) => el("span", { style: { left: `${at(tick)}%` } }, number(tick, 8));
  return el(
    "div.plot",
    points.map(row),
    el("div.ticks", { "aria-hidden": "true" }, ticks.map(tickLabel)),
    el("div.axis", axis),
  );
}

/** Round ticks inside the values' range, and each value's place in percent. */
function scale(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const span = Math.max(most - least, Math.abs(most) * 1e-6) || 1;
  const [low, high] = [least - span * 0.08, most + span * 0.08];
  const power = 10 ** Math.floor(Math.log10((high - low) / 4));
  const step = power * ([1, 2, 2.5, 5].find((n) => (high - low) / (n * power) <= 4.5) ?? 10);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return {
    ticks: Array.from({ length }, (_, index) => (first + index) * step + 0),
    at: (value) => (100 * (value - low)) / (high - low),
  };
}
