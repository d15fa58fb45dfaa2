// The panels. Each `paint` draws one solution; `highlighted` lists the indices of the points to emphasize.

const X_TICK_SPACING = 55; // minimum, in pixels
const Y_TICK_SPACING = 45;
const HINGE_TICK_SPACING = 40;
const TRACK_SAMPLE_SPACING = 3;
const ALPHA_AXIS_LIMITS = [-0.14, 1.08]; // the space below 0 holds the breakpoints' ticks
const BREAKPOINT_TICK_TOP = -0.06;

/** The points in the plane. A subclass implements `drawClassifier(theme, {scene, solution, pixels})`. */
class PlanePanel extends Chart {
  /** Show the `region` of a scene. It stays fixed until the next call, so dragging a point does not move the axes. */
  setViewport({ middle, spans, equal }) {
    this.center = middle;
    this.spans = spans;
    this.hasEqualScales = equal;
  }

  /** Return whether the point lies within the limits of the last paint. */
  isVisible([x1, x2]) {
    return x1 >= this.xMin && x1 <= this.xMax && x2 >= this.yMin && x2 <= this.yMax;
  }

  /** Set `unitsPerPixel` and the limits so that the plot area covers the viewport. */
  updateLimits() {
    const xScale = this.spans[0] / this.plotWidth;
    const yScale = this.spans[1] / this.plotHeight;
    const commonScale = Math.max(xScale, yScale);
    this.unitsPerPixel = this.hasEqualScales ? [commonScale, commonScale] : [xScale, yScale];
    const halfWidth = (this.unitsPerPixel[0] * this.plotWidth) / 2;
    const halfHeight = (this.unitsPerPixel[1] * this.plotHeight) / 2;
    const [centerX, centerY] = this.center;
    this.setLimits([centerX - halfWidth, centerX + halfWidth], [centerY - halfHeight, centerY + halfHeight]);
  }

  paint(theme, { scene, solution, highlighted }) {
    this.updateLimits();
    const axes = {
      xTicks: computeTicks(this.xMin, this.xMax, this.plotWidth / X_TICK_SPACING),
      yTicks: computeTicks(this.yMin, this.yMax, this.plotHeight / Y_TICK_SPACING),
      xLabel: scene.features[0],
      yLabel: scene.features[1],
    };
    this.drawChart(theme, axes, () => {
      const pixels = scene.X.map(([x1, x2]) => this.toPixel(x1, x2));
      this.drawClassifier(theme, { scene, solution, pixels });
      this.drawPoints(theme, { pixels, y: scene.y, solution, highlighted });
    });
  }

  /** Stroke both margin boundaries and the decision boundary. `traceLevel(level)` builds the path of f(x) = level. */
  strokeBoundaries(theme, traceLevel) {
    for (const level of [-1, 1]) {
      this.strokePath({ color: getClassColor(theme, level), width: 1.6, dashes: [7, 5] }, () => traceLevel(level));
    }
    this.strokePath({ color: theme.foreground, width: 2.4 }, () => traceLevel(0));
  }
}

/** The plane with a linear classifier, drawn from w and b. */
class LinearPlanePanel extends PlanePanel {
  /** A length in pixels that exceeds the plot area's diagonal. */
  get offscreenDistance() {
    return this.plotWidth + this.plotHeight;
  }

  /** Limit a signed length in pixels, which can be huge if ‖w‖ is tiny, without changing what is visible. */
  clampDistance(distance) {
    return clampToRange(distance, -2 * this.offscreenDistance, 2 * this.offscreenDistance);
  }

  drawClassifier(theme, { scene, solution, pixels }) {
    if (!solution.norm) return;
    this.drawMargin(theme, solution);
    this.drawSlackSegments(theme, { y: scene.y, solution, pixels });
  }

  /** Draw the margin band and the three boundaries, in coordinates whose x axis follows the gradient of f. */
  drawMargin(theme, { w, b }) {
    const { context, center, unitsPerPixel, offscreenDistance } = this;
    const gradientX = w[0] * unitsPerPixel[0];
    const gradientY = -w[1] * unitsPerPixel[1]; // the canvas's y axis points down
    const scorePerPixel = Math.hypot(gradientX, gradientY);
    const centerScore = w[0] * center[0] + w[1] * center[1] + b;
    const computeOffset = (level) => this.clampDistance((level - centerScore) / scorePerPixel);
    context.save();
    context.translate(...this.toPixel(...center));
    context.rotate(Math.atan2(gradientY, gradientX));
    context.fillStyle = theme.marginBand;
    const bandStart = computeOffset(-1);
    context.fillRect(bandStart, -offscreenDistance, computeOffset(1) - bandStart, 2 * offscreenDistance);
    this.strokeBoundaries(theme, (level) => {
      const offset = computeOffset(level);
      this.traceSegment([offset, -offscreenDistance], [offset, offscreenDistance]);
    });
    context.restore();
  }

  /** Join each margin violator to its margin boundary along w, which looks oblique if the axes' scales differ. */
  drawSlackSegments(theme, { y, solution, pixels }) {
    const { w, norm, margins } = solution;
    const directionX = w[0] / this.unitsPerPixel[0];
    const directionY = -w[1] / this.unitsPerPixel[1];
    const directionLength = Math.hypot(directionX, directionY);
    this.context.globalAlpha = y.length > MEDIUM_POINT_COUNT ? 0.35 : 0.8;
    pixels.forEach(([pixelX, pixelY], index) => {
      const slack = 1 - margins[index];
      if (slack <= 0) return;
      const distance = this.clampDistance((y[index] * slack * directionLength) / norm ** 2);
      const factor = distance / directionLength;
      const endPixel = [pixelX + factor * directionX, pixelY + factor * directionY];
      this.strokePath({ color: theme.muted, width: 1 }, () => this.traceSegment([pixelX, pixelY], endPixel));
    });
    this.context.globalAlpha = 1;
  }
}

/** The plane with the contours that frame_viewer.py has traced, and any exact boundary behind them. */
class ContourPlanePanel extends PlanePanel {
  drawClassifier(theme, { scene, solution }) {
    this.context.globalAlpha = 0.45;
    this.strokePath({ color: theme.highlight, width: 7 }, () => this.traceContour(scene.goal ?? [], scene.grid));
    this.context.globalAlpha = 1;
    this.strokeBoundaries(theme, (level) => this.traceContour(solution.contours[level + 1], scene.grid));
  }

  /** Add `polylines` to the path. Each is u₁, v₁, u₂, v₂, …, where (u, v) is the point corner + step · (u, v). */
  traceContour(polylines, { corner, step }) {
    for (const coordinates of polylines) {
      const pixels = [];
      for (let index = 0; index < coordinates.length; index += 2) {
        const x1 = corner[0] + step[0] * coordinates[index];
        const x2 = corner[1] + step[1] * coordinates[index + 1];
        pixels.push(this.toPixel(x1, x2));
      }
      this.tracePolyline(pixels);
    }
  }
}

/** A solver's dual and primal objectives up to the frame `frameIndex`, and their common optimum. */
class ConvergencePanel extends Chart {
  paint(theme, { progress, frameIndex, xLabel }) {
    const { steps, dual, primal, optimum } = progress;
    const lastStep = Math.max(1, steps.at(-1));
    const maxObjective = 2.5 * optimum;
    this.setLimits([-0.02 * lastStep, 1.02 * lastStep], [0, maxObjective]);
    const axes = {
      xTicks: computeTicks(0, lastStep, Math.min(lastStep, this.plotWidth / X_TICK_SPACING)),
      yTicks: computeTicks(0, maxObjective, 4),
      xLabel,
      yLabel: "",
    };
    const drawObjective = (values, dashes) => {
      const clampedValues = values.slice(0, frameIndex + 1).map((value) => Math.min(value, 10 * maxObjective));
      const pixels = clampedValues.map((value, index) => this.toPixel(steps[index], value));
      this.strokePath({ color: theme.foreground, width: 1.6, dashes }, () => this.tracePolyline(pixels));
      this.strokePath({ color: theme.foreground, width: 1.6 }, () => this.traceCircle(pixels.at(-1), 3));
    };
    this.drawChart(theme, axes, () => {
      const y = this.toPixelY(optimum);
      this.strokePath({ color: theme.highlight, width: 2 }, () => this.traceSegment([0, y], [this.canvasWidth, y]));
      drawObjective(dual, []);
      drawObjective(primal, [5, 4]);
    });
  }
}

/** Each point's α/C against log₁₀ C, with a vertical line at the current C. */
class AlphaPanel extends Chart {
  /** The last result of `getBackground`, with its arguments. */
  backgroundCache = null;

  paint(theme, { scene, solution, highlighted }) {
    const minExponent = Math.log10(scene.knots[0]);
    const maxExponent = Math.log10(scene.knots.at(-1));
    this.setLimits([minExponent, maxExponent], ALPHA_AXIS_LIMITS);
    const intervalCount = Math.min(maxExponent - minExponent, this.plotWidth / X_TICK_SPACING);
    const exponentTicks = computeTicks(minExponent, maxExponent, intervalCount);
    const axes = {
      xTicks: exponentTicks.map(({ value }) => ({ value, label: formatNumber(10 ** value, 2) })),
      yTicks: [0, 0.5, 1].map((value) => ({ value, label: String(value) })),
      xLabel: "C",
      yLabel: "α / C",
    };
    this.drawChart(theme, axes, () => {
      this.context.drawImage(this.getBackground(theme, scene), 0, 0, this.canvasWidth, this.canvasHeight);
      for (const index of highlighted) {
        const track = scene.tracks[index];
        if (!track) continue;
        const pixels = this.sampleTrack(track, scene.knots);
        this.strokePath({ color: theme.highlight, width: 3.5 }, () => this.tracePolyline(pixels));
      }
      this.drawCursor(theme, solution);
    });
  }

  /** Return the C at the horizontal position of a pointer event. */
  getEventC(event) {
    const [exponent] = this.toData(this.getEventPixel(event));
    return 10 ** exponent;
  }

  /** Draw a vertical line at the solution's C, with a ring where each free point's curve crosses it. */
  drawCursor(theme, { C, fractions, kinds }) {
    const style = { color: theme.foreground, width: 1.6 };
    const x = this.toPixelX(Math.log10(C));
    this.strokePath(style, () => this.traceSegment([x, 0], [x, this.canvasHeight]));
    this.pointPixels = fractions.map((fraction) => [x, this.toPixelY(fraction)]);
    this.strokePath(style, () => {
      this.pointPixels.forEach((pixel, index) => {
        if (kinds[index] === "free") this.traceCircle(pixel, 4);
      });
    });
  }

  /** Return a canvas with all curves and breakpoints. It does not depend on C, so it is cached. */
  getBackground(theme, scene) {
    if (this.backgroundCache?.scene !== scene || this.backgroundCache.theme !== theme) {
      this.backgroundCache = { scene, theme, canvas: this.renderBackground(theme, scene) };
    }
    return this.backgroundCache.canvas;
  }

  renderBackground(theme, scene) {
    const layer = new Chart(document.createElement("canvas"));
    layer.resizeCanvas(this.canvasWidth, this.canvasHeight);
    layer.context.globalAlpha = clampToRange(40 / scene.y.length, 0.15, 0.8); // more curves are more transparent
    scene.tracks.forEach((track, index) => {
      const pixels = this.sampleTrack(track, scene.knots);
      layer.strokePath({ color: getClassColor(theme, scene.y[index]), width: 1.2 }, () => layer.tracePolyline(pixels));
    });
    layer.context.globalAlpha = 0.8;
    layer.strokePath({ color: theme.foreground, width: 1 }, () => {
      for (const [C] of scene.events) {
        const exponent = Math.log10(C);
        layer.traceSegment(this.toPixel(exponent, this.yMin), this.toPixel(exponent, BREAKPOINT_TICK_TOP));
      }
    });
    return layer.canvas;
  }

  /** Return pixel positions along `track`. α/C is not linear in log C, so it is also sampled between the knots. */
  sampleTrack(track, knots) {
    const [knotIndices, fractions] = track;
    const sampleRatio = 10 ** ((TRACK_SAMPLE_SPACING * (this.xMax - this.xMin)) / this.plotWidth);
    const pixels = [];
    knotIndices.forEach((knotIndex, entryIndex) => {
      pixels.push(this.toPixel(Math.log10(knots[knotIndex]), fractions[entryIndex]));
      const isLast = entryIndex === knotIndices.length - 1;
      if (isLast || fractions[entryIndex] === fractions[entryIndex + 1]) return;
      for (let C = knots[knotIndex] * sampleRatio; C < knots[knotIndex + 1]; C *= sampleRatio) {
        pixels.push(this.toPixel(Math.log10(C), interpolateFraction(track, { knots, knotIndex, C })));
      }
    });
    return pixels;
  }
}

/** The hinge loss against the margin z = y f(x), with each point on the curve. */
class HingePanel extends Chart {
  paint(theme, { scene, solution, highlighted }) {
    const minMargin = Math.floor(Math.min(-1, ...solution.margins)) - 0.3;
    const maxMargin = Math.ceil(Math.max(3, ...solution.margins)) + 0.3;
    const maxLoss = 1 - minMargin;
    this.setLimits([minMargin, maxMargin], [-0.14 * maxLoss, 1.05 * maxLoss]);
    const axes = {
      xTicks: computeTicks(minMargin, maxMargin, this.plotWidth / HINGE_TICK_SPACING),
      yTicks: computeTicks(0, maxLoss, 3),
      xLabel: "z = y f(x)",
      yLabel: "ξ",
    };
    const toCurvePixel = (margin) => this.toPixel(margin, Math.max(0, 1 - margin));
    this.drawChart(theme, axes, () => {
      const cornerX = this.toPixelX(1);
      this.strokePath({ color: theme.muted, width: 1, dashes: [4, 4] }, () => {
        this.traceSegment([cornerX, 0], [cornerX, this.canvasHeight]);
      });
      const curvePixels = [minMargin, 1, maxMargin].map(toCurvePixel);
      this.strokePath({ color: theme.foreground, width: 1.6 }, () => this.tracePolyline(curvePixels));
      const pixels = solution.margins.map(toCurvePixel);
      this.drawPoints(theme, { pixels, y: scene.y, solution, highlighted, scale: 0.8 });
    });
  }
}
