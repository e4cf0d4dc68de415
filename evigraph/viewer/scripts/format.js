// How numbers and names are written.

const whole = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const inWords = (name) => name.replaceAll("_", " ").toLowerCase();

/** To significant digits, or all those before the point. */
function number(value, digits = 4, fewest = 1) {
  if (value == null) return "–";
  const size = Math.abs(value);
  const notation = size !== 0 && (size < 1e-4 || size >= 1e15) ? "scientific" : "standard";
  const rounding =
    notation === "standard" && size >= 10 ** digits
      ? { maximumFractionDigits: 0 }
      : { maximumSignificantDigits: digits, minimumSignificantDigits: fewest };
  return value
    .toLocaleString("en", { notation, ...rounding })
    .replace("E", "e")
    .replaceAll("-", "−");
}

/** With its trailing zeros, so that a column lines up. */
const measure = (value, digits = 4) => number(value, digits, Number.isInteger(value) ? 1 : digits);

function dollars(usd) {
  if (usd == null) return "unknown";
  return `$${usd >= 1 ? usd.toFixed(2) : number(usd, 3)}`;
}

/** A price that is unknown is never counted as nothing. */
function totalCost({ usd, unpriced_calls: unpriced }) {
  if (!unpriced) return dollars(usd);
  return usd ? `${dollars(usd)} + unknown` : "unknown";
}

function duration(seconds) {
  if (seconds == null) return "–";
  if (seconds < 100) return `${number(seconds, 3)} s`;
  return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

const verdictBadge = (verdict) =>
  verdict ? badge(verdict, run.verdicts[verdict]) : badge("none", "no verdict");
