// Schedules a view's repaints, and reads its theme from explorer.css.

const THEME_COLOR_PROPERTIES = {
  foreground: "--svm-ink",
  muted: "--svm-soft",
  grid: "--svm-grid",
  marginBand: "--svm-band",
  positive: "--svm-positive",
  negative: "--svm-negative",
  highlight: "--svm-lit",
};
const MIN_VISIBLE_CANVAS_WIDTH = 100; // pixels
const VISIBILITY_POLL_INTERVAL_MS = 250;

/** Return the font of `root`, and a color for each key of THEME_COLOR_PROPERTIES. */
function readTheme(root) {
  const style = getComputedStyle(root);
  const theme = { font: style.fontFamily };
  for (const [name, property] of Object.entries(THEME_COLOR_PROPERTIES)) {
    theme[name] = style.getPropertyValue(property);
  }
  return theme;
}

/** Calls `paint(theme)` at most once per animation frame: on request, and when the size or color scheme changes. */
class Repainter {
  /** Null if the theme and the canvas sizes must be read again. */
  theme = null;
  frameRequest = null;
  pollTimer = null;
  isDisposed = false;

  constructor(root, charts, paint) {
    Object.assign(this, { root, charts, paint });
    this.resizeObserver = new ResizeObserver(this.invalidateTheme);
    this.resizeObserver.observe(charts[0].canvas);
    this.jupyterThemeObserver = new MutationObserver(this.invalidateTheme);
    this.jupyterThemeObserver.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
    this.darkSchemeQuery = matchMedia("(prefers-color-scheme: dark)");
    this.darkSchemeQuery.addEventListener("change", this.invalidateTheme);
  }

  invalidateTheme = () => {
    this.theme = null;
    this.requestRepaint();
  };

  requestRepaint() {
    if (this.isDisposed) return;
    this.frameRequest ??= requestAnimationFrame(() => this.handleAnimationFrame());
  }

  handleAnimationFrame() {
    this.frameRequest = null;
    clearTimeout(this.pollTimer);
    if (this.theme === null) {
      if (this.charts[0].canvas.clientWidth < MIN_VISIBLE_CANVAS_WIDTH) {
        // JupyterLab hides the page while it changes its theme, and no observer reports when it is visible again.
        this.pollTimer = setTimeout(() => this.requestRepaint(), VISIBILITY_POLL_INTERVAL_MS);
        return;
      }
      this.theme = readTheme(this.root);
      for (const chart of this.charts) chart.resizeCanvas();
    }
    this.paint(this.theme);
  }

  /** Cancel any pending repaint, remove the observers, and ignore later requests. */
  dispose() {
    this.isDisposed = true;
    clearTimeout(this.pollTimer);
    cancelAnimationFrame(this.frameRequest);
    this.resizeObserver.disconnect();
    this.jupyterThemeObserver.disconnect();
    this.darkSchemeQuery.removeEventListener("change", this.invalidateTheme);
  }
}
