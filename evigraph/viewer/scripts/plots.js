// Dot plots, laid out in percentages so that they follow the page's width and colours.

/** Each point has a `label` and a `value`, and may have an `interval` and `dots`. */
function dotPlot({ title, axis, points, threshold }) {
  const values = points.flatMap((p) => [p.value, ...(p.interval ?? []), ...(p.dots ?? [])]);
  const { ticks, at } = scale([...values, threshold].filter((value) => value != null));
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
      threshold != null && mark("threshold", threshold),
      interval && bar(interval),
      dots.map((dot) => mark("dot", dot)),
      value != null && mark("mean", value),
    );
    return [el("div.label", label), track];
  };
  const tickLabel = (tick) => el("span", { style: { left: `${at(tick)}%` } }, number(tick, 8));
  return el(
    "div.plot",
    title && el("div.title", title),
    points.map(row),
    el("div.ticks", { "aria-hidden": "true" }, ticks.map(tickLabel)),
    el("div.axis", axis),
  );
}

const INKS = ["blue", "amber", "green", "red", "purple"];
const DASHES = ["none", "6 3", "2 3"];

/** A condition has one colour and dash in every chart. */
function curves(charts) {
  const labels = [...new Set(charts.flatMap(({ series }) => series.map(({ label }) => label)))];
  const stroke = (label, d) => {
    const place = labels.indexOf(label);
    const ink = `var(--${INKS[place % INKS.length]})`;
    return el("path", { d, style: { stroke: ink, strokeDasharray: DASHES[place % DASHES.length] } });
  };
  const drawing = { viewBox: "0 0 100 100", preserveAspectRatio: "none" };
  const key = ({ label }) => el("span", el("svg", drawing, stroke(label, "M0 50H100")), label);
  return charts.map(({ title, x_axis, y_axis, series }) => {
    const [across, up] = ["x", "y"].map((axis) => scale(series.flatMap((each) => each[axis])));
    const path = ({ label, x, y }) =>
      stroke(label, `M${x.map((at, i) => `${across.at(at)} ${100 - up.at(y[i])}`).join("L")}h0`);
    const ticks = ({ ticks, at }, side) =>
      ticks.map((tick) => el("span", { style: { [side]: `${at(tick)}%` } }, number(tick, 8)));
    const described = { role: "img", "aria-label": `${y_axis} by ${x_axis}` };
    return el(
      "div.plot.chart",
      el("div.title", title ? `${title}: ${y_axis}` : y_axis),
      el("div.heights", { "aria-hidden": "true" }, ticks(up, "bottom")),
      el("svg", { ...drawing, ...described }, series.map(path)),
      el("div.ticks", { "aria-hidden": "true" }, ticks(across, "left")),
      el("div.axis", x_axis),
      el("div.legend", series.map(key)),
    );
  });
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
