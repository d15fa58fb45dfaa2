// Computes the solution at any C by linear interpolation between the knots of a scene from scene.py.

/**
 * @typedef {object} DataScene The keys that all scenes share.
 * @property {number[][]} X The points, as [x₁, x₂].
 * @property {number[]} y Their labels, ±1.
 * @property {string[]} classes The names of the classes −1 and +1.
 * @property {string[]} features The axis labels.
 * @property {{middle: number[], spans: number[], equal: boolean}} region The rectangle to show, and whether both
 *   axes have one scale.
 */

/**
 * @typedef {[number[], number[]]} Track One point's α/C: increasing knot indices, and the values at those knots.
 *   An omitted knot has the same value as the knot before it.
 */

/**
 * @typedef {DataScene} PathScene The explorer's scene, which adds these keys.
 * @property {number[]} knots Increasing values of C: the ends of the range, and the breakpoints.
 * @property {number[][]} lines For each knot, [w₁, w₂, lowest optimal b, highest optimal b, Σξ].
 * @property {Track[]} tracks One per point.
 * @property {[number, number, string][]} events Each change of kind: [C, point index, "before_after"].
 * @property {?Array} test Held-out [points, labels].
 * @property {string} preset The selected entry of the data menu.
 * @property {boolean} [undoable] Whether Python has an edit to undo.
 * @property {boolean} [reframe] Whether to reset the viewport to `region`.
 */

const ROUNDING_TOLERANCE = 1e-12;
const POINT_KINDS = ["zero", "free", "bound"];

function clampToRange(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** Return the last index of the increasing array `values` whose entry is at most `target`, or 0 if there is none. */
function findFloorIndex(values, target) {
  let low = 0;
  let high = values.length - 1;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (values[middle] <= target) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

/** Return the position of `C` as a fraction of the way from `knots[knotIndex]` to the next knot; 0 at the last. */
function computeSegmentPosition(knots, knotIndex, C) {
  if (knotIndex === knots.length - 1) return 0;
  return (C - knots[knotIndex]) / (knots[knotIndex + 1] - knots[knotIndex]);
}

/** Return the α/C of `track` at `C`, which lies between `knots[knotIndex]` and the next knot. */
function interpolateFraction(track, { knots, knotIndex, C }) {
  const [knotIndices, fractions] = track;
  const entryIndex = findFloorIndex(knotIndices, knotIndex);
  const startFraction = fractions[entryIndex];
  const endFraction = fractions[entryIndex + 1] ?? startFraction;
  const t = computeSegmentPosition(knots, knotIndex, C);
  if (t === 0 || startFraction === endFraction) return startFraction;
  // α is linear in C, but α/C is not.
  const alpha = (1 - t) * startFraction * knots[knotIndex] + t * endFraction * knots[knotIndex + 1];
  return alpha / C;
}

/** Return the entry of POINT_KINDS for a point whose α/C is `fraction`. */
function getPointKind(fraction) {
  if (fraction === 0) return "zero";
  if (fraction === 1) return "bound";
  return "free";
}

/** Return the fraction of `margins` that are not positive. */
function computeErrorRate(margins) {
  return margins.filter((margin) => margin <= ROUNDING_TOLERANCE).length / margins.length;
}

/**
 * Return the solution at `requestedC`, which is clamped to the range of the knots.
 * In the result, `fractions` (α/C), `kinds` and `margins` (y f(x)) have one entry per point. `b` is the midpoint of
 * [bLow, bHigh], and `testError` is null without a test set.
 * @param {PathScene} scene
 * @param {number} requestedC
 */
function interpolateSolution(scene, requestedC) {
  const { knots, lines } = scene;
  const C = clampToRange(requestedC, knots[0], knots.at(-1));
  const knotIndex = findFloorIndex(knots, C);
  const t = computeSegmentPosition(knots, knotIndex, C);
  const startRow = lines[knotIndex];
  const endRow = lines[knotIndex + 1] ?? startRow;
  const [w1, w2, bLow, bHigh, totalSlack] = startRow.map((start, column) => start + t * (endRow[column] - start));
  const b = (bLow + bHigh) / 2;

  const fractions = scene.tracks.map((track) => interpolateFraction(track, { knots, knotIndex, C }));
  const kinds = fractions.map(getPointKind);
  const computeMargins = (X, y) => X.map(([x1, x2], index) => y[index] * (w1 * x1 + w2 * x2 + b));
  const margins = computeMargins(scene.X, scene.y).map((margin, index) => {
    const isOnMargin = kinds[index] === "free" || Math.abs(margin - 1) < ROUNDING_TOLERANCE;
    return isOnMargin ? 1 : margin;
  });
  return {
    C,
    w: [w1, w2],
    norm: Math.hypot(w1, w2),
    b,
    bLow,
    bHigh,
    totalSlack,
    fractions,
    kinds,
    margins,
    trainingError: computeErrorRate(margins),
    testError: scene.test ? computeErrorRate(computeMargins(...scene.test)) : null,
  };
}
