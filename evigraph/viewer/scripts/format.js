// How numbers and names are written.

const whole = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const levelText = (level) => String(level);
const inWords = (name) => name.replaceAll("_", " ").toLowerCase();

function number(value, digits = 4) {
  if (value == null) return "–";
  const size = Math.abs(value);
  const isExtreme = size !== 0 && (size < 1e-4 || size >= 1e15);
  const precision = size < 10 ** digits || isExtreme ? "Significant" : "Fraction";
  const text = value.toLocaleString("en", {
    notation: isExtreme ? "scientific" : "standard",
    [`maximum${precision}Digits`]: precision === "Fraction" ? 0 : digits,
  });
  return text.replace("E", "e").replaceAll("-", "−");
}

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
