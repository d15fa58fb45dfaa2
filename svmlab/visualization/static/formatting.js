// Formats numbers and messages as plain text. `messages` maps catalog keys to templates in the widget's language.

const MIN_FIXED_MAGNITUDE = 1e-4; // outside this range, numbers get an exponent
const MAX_FIXED_MAGNITUDE = 1e7;
const MIN_B_INTERVAL_WIDTH = 1e-9; // relative; a narrower interval of optimal b is shown as one number
const MAX_DESCRIBED_EVENTS = 2;

/** Round `value` to significant digits, without trailing zeros. Any value that is not finite gives "∞". */
function formatNumber(value, significantDigits = 4) {
  if (!Number.isFinite(value)) return "∞";
  const rounded = Number(value.toPrecision(significantDigits));
  const magnitude = Math.abs(rounded);
  const needsExponent = magnitude !== 0 && (magnitude < MIN_FIXED_MAGNITUDE || magnitude >= MAX_FIXED_MAGNITUDE);
  return needsExponent ? rounded.toExponential() : String(rounded);
}

function formatPercentage(fraction) {
  return `${(100 * fraction).toFixed(1)}%`;
}

/** Return 0 if `value` is within ROUNDING_TOLERANCE of it, and otherwise `value`. */
function snapToZero(value) {
  return Math.abs(value) < ROUNDING_TOLERANCE ? 0 : value;
}

/** Wrap `text` in Unicode isolates, so that it runs left to right inside Persian text. */
function isolateLeftToRight(text) {
  return `\u2066${text}\u2069`;
}

/** Replace each {name} in `template` by `values[name]`, without escaping. */
function formatMessage(template, values) {
  return template.replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

/** Return b as text, or the interval of optimal b if it is not unique. */
function formatIntercept({ b, bLow, bHigh, kinds }) {
  const isInterval = bHigh - bLow > MIN_B_INTERVAL_WIDTH * (1 + Math.abs(b)) && !kinds.includes("free");
  if (isInterval) return `[${formatNumber(bLow, 3)}, ${formatNumber(bHigh, 3)}]`;
  return formatNumber(snapToZero(b));
}

/** Return the text of each of the explorer's readouts, by element name, for a result of `interpolateSolution`. */
function formatReadouts(solution) {
  const readouts = {
    width: formatNumber(2 / solution.norm),
    "half-norm": formatNumber(solution.norm ** 2 / 2),
    penalty: formatNumber(solution.C * solution.totalSlack),
    b: formatIntercept(solution),
    "training-error": formatPercentage(solution.trainingError),
    "test-error": formatPercentage(solution.testError),
  };
  for (const kind of POINT_KINDS) {
    readouts[kind] = String(solution.kinds.filter((pointKind) => pointKind === kind).length);
  }
  return readouts;
}

/** Return the α, ξ and margin of point `index` as text, followed by its KKT condition if `includeCondition`. */
function describePoint(messages, solution, { index, includeCondition }) {
  const margin = snapToZero(solution.margins[index]);
  const alpha = solution.C * solution.fractions[index];
  const slack = Math.max(0, 1 - margin);
  const title = formatMessage(messages["explorer.point"], { point: index });
  const values = `α = ${formatNumber(alpha)},  ξ = ${formatNumber(slack)},  y f(x) = ${formatNumber(margin)}`;
  const description = `${title}:  ${isolateLeftToRight(values)}`;
  if (!includeCondition) return description;
  const condition = messages[`explorer.rule_${solution.kinds[index]}`];
  return `${description}   |   ${condition.replaceAll(" ", "\u00a0")}`; // no line break inside the condition
}

/** Describe the `events` of one breakpoint: the first MAX_DESCRIBED_EVENTS in full, and the rest by their count. */
function describeEvents(messages, events) {
  const [C] = events[0];
  const sentences = [formatMessage(messages["explorer.growing"], { C: formatNumber(C) })];
  for (const [, point, transition] of events.slice(0, MAX_DESCRIBED_EVENTS)) {
    const template = messages[`explorer.${transition}`] ?? messages["explorer.swap"];
    sentences.push(formatMessage(template, { point }));
  }
  if (events.length > MAX_DESCRIBED_EVENTS) {
    sentences.push(formatMessage(messages["explorer.more"], { count: events.length - MAX_DESCRIBED_EVENTS }));
  }
  return sentences.join(" ");
}
