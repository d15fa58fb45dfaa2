// A view whose sliders select one of the precomputed frames of a scene from frame_viewer.py.

/**
 * @typedef {object} Frame One classifier.
 * @property {number} C
 * @property {number[][][]} lines The polylines of f(x) = −1, 0 and +1; see `ContourPlanePanel.traceContour`.
 * @property {number[]} fraction Each point's α/C.
 * @property {number[]} z Each point's margin y f(x).
 * @property {string[]} readouts The text of each readout.
 * @property {number[]} [lit] The indices of the points to highlight.
 * @property {string} [message] The status message.
 */

/**
 * @typedef {DataScene} FrameScene The frame viewer's scene, which adds these keys.
 * @property {Frame[]} pages One frame per combination of slider positions; the last slider varies fastest.
 * @property {{name: string, stops: string[], start: number}[]} sliders Each slider's labels and initial index.
 * @property {string[]} readouts The label of each readout.
 * @property {{corner: number[], step: number[]}} grid Maps the polylines' integer coordinates to data units.
 * @property {number[][]} [goal] The polylines of the exact decision boundary.
 * @property {{steps: number[], dual: number[], primal: number[], optimum: number}} [progress] If the frames are a
 *   solver's iterates: the step number and objectives of each.
 */

/** A row with a slider and the label of its position, and optionally buttons that move it by one position. */
class FrameSlider {
  constructor(dom, { name, stops, start }, { hasButtons, onChange }) {
    this.valueLabels = stops;
    this.input = dom.createElement("input", "slider", {
      type: "range",
      min: 0,
      max: stops.length - 1,
      value: start,
      ariaLabel: name,
      oninput: onChange,
    });
    this.valueElement = dom.createElement("span", "stop");
    const nameElement = dom.createElement("bdi", "bdi", { textContent: name });
    const label = dom.createElement("label", "name", { children: [nameElement, "=", this.valueElement] });
    this.row = dom.createElement("div", "row", { dir: "ltr", children: [label, this.input] });
    if (!hasButtons) return;

    const createStepButton = (buttonName, offset) => {
      const button = dom.createButton(buttonName);
      button.onclick = () => {
        this.input.valueAsNumber += offset;
        onChange();
      };
      return button;
    };
    this.backButton = createStepButton("back", -1);
    this.forwardButton = createStepButton("forward", 1);
    this.row.append(this.backButton, this.forwardButton);
  }

  get index() {
    return this.input.valueAsNumber;
  }

  /** Show the label of the current position, and disable a button at the end of the range. */
  updateControls() {
    const valueLabel = this.valueLabels[this.index];
    this.valueElement.textContent = valueLabel;
    this.input.ariaValueText = valueLabel;
    if (this.backButton) {
      this.backButton.disabled = this.index === 0;
      this.forwardButton.disabled = this.index === this.valueLabels.length - 1;
    }
  }
}

/** The view of `explore_smo`, and of `explore_kernel` on an offline page. */
class FrameView {
  selectedIndex = null;
  hoveredIndex = null;

  constructor(model, root, settings) {
    /** @type {FrameScene} */
    this.scene = model.get("scene");
    this.messages = settings.text;
    this.showsIterates = Boolean(this.scene.progress);
    this.dom = new ViewDom(this.messages);
    const sliderOptions = { hasButtons: this.showsIterates, onChange: () => this.repainter.requestRepaint() };
    this.sliders = this.scene.sliders.map((slider) => new FrameSlider(this.dom, slider, sliderOptions));
    this.buildDom(root);

    this.planePanel = new ContourPlanePanel(this.dom.elements.plane);
    this.planePanel.setViewport(this.scene.region);
    const panels = [this.planePanel];
    if (this.showsIterates) {
      this.convergencePanel = new ConvergencePanel(this.dom.elements.progress);
      panels.push(this.convergencePanel);
    }
    this.repainter = new Repainter(root, panels, (theme) => this.paint(theme));
    this.bindPointerEvents();
  }

  dispose() {
    this.repainter.dispose();
  }

  buildDom(root) {
    const { dom, scene, messages } = this;
    const sliderRows = this.sliders.map((slider) => slider.row);
    const readouts = scene.readouts.map((label, index) => dom.createReadout(`value-${index}`, label));
    const panels = [dom.createPanel("plane", scene.goal ? messages["explorer.goal"] : "")];
    if (this.showsIterates) panels.push(dom.createPanel("progress", messages["explorer.progress"]));
    root.classList.add("flipbook", this.showsIterates ? "paired" : "compact");
    root.append(
      dom.createGroup("dials", [...sliderRows, dom.createGroup("readouts", readouts)]),
      dom.createGroup("panels", panels),
      dom.createLegend(),
      dom.createStatusLine(),
    );
    dom.setClassNames(scene.classes);
  }

  bindPointerEvents() {
    const { planePanel, repainter } = this;
    planePanel.canvas.onpointermove = (event) => {
      this.hoveredIndex = planePanel.findPointAt(event);
      repainter.requestRepaint();
    };
    planePanel.canvas.onpointerleave = () => {
      this.hoveredIndex = null;
      repainter.requestRepaint();
    };
    planePanel.canvas.onpointerdown = (event) => {
      this.selectedIndex = planePanel.findPointAt(event);
      repainter.requestRepaint();
    };
  }

  /** Return the index in `scene.pages` that the sliders select. */
  getFrameIndex() {
    let frameIndex = 0;
    for (const slider of this.sliders) frameIndex = frameIndex * slider.valueLabels.length + slider.index;
    return frameIndex;
  }

  paint(theme) {
    const { dom, scene } = this;
    const frameIndex = this.getFrameIndex();
    const frame = scene.pages[frameIndex];
    const solution = {
      C: frame.C,
      contours: frame.lines,
      fractions: frame.fraction,
      kinds: frame.fraction.map(getPointKind),
      margins: frame.z,
    };
    const pointIndex = this.hoveredIndex ?? this.selectedIndex;
    const highlighted = [...(frame.lit ?? [])];
    if (pointIndex !== null) highlighted.push(pointIndex);

    for (const slider of this.sliders) slider.updateControls();
    this.planePanel.paint(theme, { scene, solution, highlighted });
    this.convergencePanel?.paint(theme, { progress: scene.progress, frameIndex, xLabel: this.messages["plot.step"] });
    frame.readouts.forEach((text, index) => dom.setText(`value-${index}`, text));
    dom.setText("point", this.getPointText(solution, pointIndex));
    dom.setText("message", frame.message ?? "");
  }

  /** Return the description of point `index`, or a hint if `index` is null. */
  getPointText(solution, index) {
    if (index === null) return this.messages[isTouchScreen() ? "explorer.tap" : "explorer.hover"];
    // An iterate does not yet satisfy the KKT conditions.
    return describePoint(this.messages, solution, { index, includeCondition: !this.showsIterates });
  }
}
