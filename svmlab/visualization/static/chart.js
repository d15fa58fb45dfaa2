// A canvas with axes, and the drawing operations that all panels share. Lengths are in CSS pixels.

const CHART_PADDING = { left: 46, right: 12, top: 10, bottom: 40 }; // around the plot area, for the labels
const TICK_STEP_MANTISSAS = [1, 2, 5, 10];
const TOUCH_HIT_RADIUS = 24;
const MOUSE_HIT_RADIUS = 13;
const MEDIUM_POINT_COUNT = 150; // above each of these counts, markers get smaller
const LARGE_POINT_COUNT = 600;
const BOUND_MARKER_GROWTH = 0.45; // the relative increase of a marker's radius from α = 0 to α = C
const FREE_RING_GAP = 4;
const HIGHLIGHT_RING_GAP = 8;

/** Return the divisor and suffix that abbreviate the labels of ticks that are `step` apart. */
function getTickUnit(step) {
  if (step >= 1e6 && step < 1e9) return { divisor: 1e6, suffix: "M" };
  if (step >= 2e3 && step < 1e6) return { divisor: 1e3, suffix: "k" };
  return { divisor: 1, suffix: "" };
}

/**
 * Return ticks at round values, which divide [low, high] into at most about `intervalCount` intervals.
 * @returns {{value: number, label: string}[]}
 */
function computeTicks(low, high, intervalCount) {
  const minStep = (high - low) / intervalCount;
  const powerOfTen = 10 ** Math.floor(Math.log10(minStep));
  const mantissa = TICK_STEP_MANTISSAS.find((candidate) => candidate * powerOfTen >= minStep * 0.999);
  const step = powerOfTen * mantissa;
  const { divisor, suffix } = getTickUnit(step);
  const firstMultiple = Math.ceil(low / step);
  const length = Math.floor(high / step) - firstMultiple + 1;
  return Array.from({ length }, (_, index) => {
    const value = (firstMultiple + index) * step;
    return { value, label: value === 0 ? "0" : formatNumber(value / divisor, 10) + suffix };
  });
}

/** Return the radius of a marker with α = 0 in a chart of `pointCount` points. */
function getBaseMarkerRadius(pointCount) {
  if (pointCount > LARGE_POINT_COUNT) return 2;
  if (pointCount > MEDIUM_POINT_COUNT) return 3.2;
  return 4.2;
}

/** A canvas with linear axes. Call `resizeCanvas` and `setLimits` before drawing. */
class Chart {
  /** The pixel position of each point as last drawn, for `findPointAt`. */
  pointPixels = [];

  constructor(canvas) {
    this.canvas = canvas;
    this.context = canvas.getContext("2d");
  }

  /** Allocate the bitmap at the screen's resolution, by default for the canvas's size on the page. */
  resizeCanvas(width = this.canvas.clientWidth, height = this.canvas.clientHeight) {
    this.canvasWidth = width;
    this.canvasHeight = height;
    this.plotWidth = width - CHART_PADDING.left - CHART_PADDING.right;
    this.plotHeight = height - CHART_PADDING.top - CHART_PADDING.bottom;
    this.canvas.width = Math.round(width * devicePixelRatio);
    this.canvas.height = Math.round(height * devicePixelRatio);
    this.context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  }

  /** Set the range of each axis, in data units. */
  setLimits([xMin, xMax], [yMin, yMax]) {
    Object.assign(this, { xMin, xMax, yMin, yMax });
  }

  toPixelX(x) {
    return CHART_PADDING.left + ((x - this.xMin) / (this.xMax - this.xMin)) * this.plotWidth;
  }

  toPixelY(y) {
    return CHART_PADDING.top + ((this.yMax - y) / (this.yMax - this.yMin)) * this.plotHeight;
  }

  /** Convert data coordinates to a pixel position on the canvas. */
  toPixel(x, y) {
    return [this.toPixelX(x), this.toPixelY(y)];
  }

  /** Convert a pixel position to data coordinates, clamped to the limits. */
  toData([pixelX, pixelY]) {
    const xFraction = clampToRange((pixelX - CHART_PADDING.left) / this.plotWidth, 0, 1);
    const yFraction = clampToRange((pixelY - CHART_PADDING.top) / this.plotHeight, 0, 1);
    return [this.xMin + xFraction * (this.xMax - this.xMin), this.yMax - yFraction * (this.yMax - this.yMin)];
  }

  /** Return the pixel position of a pointer event on the canvas. */
  getEventPixel(event) {
    const bounds = this.canvas.getBoundingClientRect();
    return [event.clientX - bounds.left, event.clientY - bounds.top];
  }

  /** Return the index of the point nearest to a pointer event, or null if none is within the hit radius. */
  findPointAt(event) {
    const [eventX, eventY] = this.getEventPixel(event);
    let nearestIndex = null;
    let nearestDistance = event.pointerType === "touch" ? TOUCH_HIT_RADIUS : MOUSE_HIT_RADIUS;
    this.pointPixels.forEach(([x, y], index) => {
      const distance = Math.hypot(x - eventX, y - eventY);
      if (distance < nearestDistance) {
        nearestIndex = index;
        nearestDistance = distance;
      }
    });
    return nearestIndex;
  }

  /** Clear the canvas, draw the grid and labels of `axes`, and call `drawContent`, clipped to the plot area. */
  drawChart(theme, axes, drawContent) {
    const { context } = this;
    context.clearRect(0, 0, this.canvasWidth, this.canvasHeight);
    this.drawGrid(theme, axes);
    this.drawAxisLabels(theme, axes);
    context.save();
    context.beginPath();
    this.tracePlotArea();
    context.clip();
    drawContent();
    context.restore();
  }

  drawGrid(theme, { xTicks, yTicks }) {
    const { left, top } = CHART_PADDING;
    this.strokePath({ color: theme.grid, width: 1 }, () => {
      for (const { value } of xTicks) {
        const x = this.toPixelX(value);
        this.traceSegment([x, top], [x, top + this.plotHeight]);
      }
      for (const { value } of yTicks) {
        const y = this.toPixelY(value);
        this.traceSegment([left, y], [left + this.plotWidth, y]);
      }
      this.tracePlotArea();
    });
  }

  drawAxisLabels(theme, { xTicks, yTicks, xLabel, yLabel }) {
    const { context } = this;
    const { left, top } = CHART_PADDING;
    const bottom = top + this.plotHeight;
    context.font = `12px ${theme.font}`;
    context.fillStyle = theme.muted;
    context.textAlign = "center";
    context.textBaseline = "middle";
    for (const { value, label } of xTicks) {
      const maxX = this.canvasWidth - context.measureText(label).width / 2;
      context.fillText(label, Math.min(this.toPixelX(value), maxX), bottom + 11);
    }
    context.fillText(xLabel, left + this.plotWidth / 2, bottom + 28, this.plotWidth);

    context.save();
    context.rotate(-Math.PI / 2);
    context.fillText(yLabel, -top - this.plotHeight / 2, 8, this.plotHeight);
    context.restore();
    context.textAlign = "right";
    const maxTickLabelWidth = left - (yLabel ? 21 : 6);
    for (const { value, label } of yTicks) {
      context.fillText(label, left - 5, this.toPixelY(value), maxTickLabelWidth);
    }
  }

  /** Stroke the path that the callback `tracePath` builds, for example with the trace methods below. */
  strokePath({ color, width, dashes = [] }, tracePath) {
    const { context } = this;
    context.strokeStyle = color;
    context.lineWidth = width;
    context.setLineDash(dashes);
    context.beginPath();
    tracePath();
    context.stroke();
  }

  tracePlotArea() {
    this.context.rect(CHART_PADDING.left, CHART_PADDING.top, this.plotWidth, this.plotHeight);
  }

  traceSegment(startPixel, endPixel) {
    this.context.moveTo(...startPixel);
    this.context.lineTo(...endPixel);
  }

  tracePolyline([firstPixel, ...otherPixels]) {
    this.context.moveTo(...firstPixel);
    for (const pixel of otherPixels) this.context.lineTo(...pixel);
  }

  traceCircle([x, y], radius) {
    this.context.moveTo(x + radius, y);
    this.context.arc(x, y, radius, 0, 2 * Math.PI);
  }

  /**
   * Draw a marker at each of `pixels`: a square for the label −1 in `y`, and a circle for +1. It is hollow if α = 0,
   * has a ring if the point is free, and grows with α/C. The indices in `highlighted` get a colored ring.
   */
  drawPoints(theme, { pixels, y, solution, highlighted, scale = 1 }) {
    const { context } = this;
    const { kinds, fractions } = solution;
    const baseRadius = scale * getBaseMarkerRadius(y.length);
    const radii = fractions.map((fraction) => baseRadius * (1 + BOUND_MARKER_GROWTH * fraction));
    this.pointPixels = pixels;
    context.setLineDash([]);
    context.lineWidth = 1.3;
    // Support vectors are drawn last, so that they are on top.
    for (const isFilled of [false, true]) {
      for (const label of [-1, 1]) {
        const color = getClassColor(theme, label);
        context.fillStyle = color;
        context.strokeStyle = color;
        pixels.forEach((pixel, index) => {
          const isSupportVector = kinds[index] !== "zero";
          if (y[index] !== label || isSupportVector !== isFilled) return;
          if (label < 0) {
            this.drawSquareMarker(pixel, radii[index], isFilled);
          } else {
            this.drawCircleMarker(pixel, radii[index], isFilled);
          }
        });
      }
    }
    this.strokePath({ color: theme.foreground, width: 1.4 }, () => {
      pixels.forEach((pixel, index) => {
        if (kinds[index] === "free") this.traceCircle(pixel, radii[index] + FREE_RING_GAP);
      });
    });
    this.strokePath({ color: theme.highlight, width: 3.5 }, () => {
      for (const index of highlighted) {
        if (pixels[index]) this.traceCircle(pixels[index], radii[index] + HIGHLIGHT_RING_GAP);
      }
    });
  }

  /** Draw a square with about the area of a circle of `radius`. */
  drawSquareMarker([x, y], radius, isFilled) {
    const side = 1.8 * radius;
    const rectangle = [x - side / 2, y - side / 2, side, side];
    if (isFilled) {
      this.context.fillRect(...rectangle);
    } else {
      this.context.strokeRect(...rectangle);
    }
  }

  drawCircleMarker(pixel, radius, isFilled) {
    this.context.beginPath();
    this.traceCircle(pixel, radius);
    if (isFilled) {
      this.context.fill();
    } else {
      this.context.stroke();
    }
  }
}

/** Return the color in `theme` for the class `label`, which is ±1. */
function getClassColor(theme, label) {
  return label > 0 ? theme.positive : theme.negative;
}
