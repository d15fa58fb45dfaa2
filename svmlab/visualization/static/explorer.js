// Connects the explorer's controls and panels to the widget model. Edits go to Python, which sends a new scene.

const REPLY_TIMEOUT_MS = 5000; // without a reply from Python, a pending edit is reverted after this time
const C_SYNC_DELAY_MS = 60; // C is sent to Python once it has been unchanged for this time
const C_FIELD_DIGITS = 6;
const DRAG_THRESHOLD_PIXELS = 3;
const KEY_STEPS_PER_PLOT_HEIGHT = 50; // Shift with an arrow key moves a point by one step
const ARROW_KEY_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const EDIT_ACTIONS_BY_KEY_CODE = { Delete: "remove", Backspace: "remove", KeyL: "relabel" };
const LEADING_ZERO_COMMA_PATTERN = /^\s*[0۰٠],/; // "0,5" has a decimal comma, but "1,000" is ambiguous

/** Wrap `handler` in a click listener that ignores all but the first click of a double click. */
function ignoreRepeatedClicks(handler) {
  return (event) => {
    if (event.detail < 2) handler();
  };
}

/** The view of `Explorer` in explorer.py. */
class ExplorerView {
  /** @type {?PathScene} The last scene from Python. */
  scene = null;
  /** @type {?PathScene} Python's fit for the dragged point's position, at one C. It is shown instead of `scene`. */
  previewScene = null;
  /**
   * The point being moved, or null. `position` is in data units, and is unset until the pointer has moved
   * DRAG_THRESHOLD_PIXELS from `startPixel`. A released drag lasts until Python replies to the move.
   * @type {?{index: number, startPixel?: number[], position?: number[], requestedPosition?: number[],
   *   isReleased?: boolean}}
   */
  drag = null;
  selectedIndex = null;
  hoveredIndex = null;
  /** The label, ±1, of the point that the next click in the plane adds, or null. */
  labelToAdd = null;
  statusMessage = "";
  pendingRequestCount = 0;
  replyTimer = null;
  syncTimer = null;

  constructor(model, root, settings) {
    this.model = model;
    this.root = root;
    this.messages = settings.text;
    this.isEditable = !settings.offline && !settings.compact;
    this.C = model.get("C");
    this.dom = buildExplorerDom(root, settings);
    this.elements = this.dom.elements;
    root.classList.toggle("editable", this.isEditable);

    this.planePanel = new LinearPlanePanel(this.elements.plane);
    const panels = [this.planePanel];
    if (!settings.compact) {
      this.alphaPanel = new AlphaPanel(this.elements.alphas);
      this.hingePanel = new HingePanel(this.elements.hinge);
      panels.push(this.alphaPanel, this.hingePanel);
    }
    this.repainter = new Repainter(root, panels, (theme) => this.paint(theme));

    for (const panel of panels) this.bindPointerEvents(panel);
    this.bindPlaneEvents();
    this.bindCControls();
    if (!settings.compact) this.bindNavigationControls();
    if (this.isEditable) this.bindEditButtons();
    model.on("change:scene", () => this.loadScene());
    model.on("change:C", () => this.loadC());
    model.on("msg:custom", (reply) => this.handleReply(reply));
    this.loadScene();
  }

  dispose() {
    clearTimeout(this.syncTimer);
    clearTimeout(this.replyTimer);
    this.repainter.dispose();
  }

  // Event listeners

  bindPointerEvents(panel) {
    panel.canvas.onpointermove = (event) => this.handlePointerMove(panel, event);
    panel.canvas.onpointerdown = (event) => this.handlePointerDown(panel, event);
    panel.canvas.onpointerleave = () => {
      this.hoveredIndex = null;
      this.repainter.requestRepaint();
    };
  }

  bindPlaneEvents() {
    const { plane } = this.elements;
    plane.onpointerup = () => this.releaseDrag();
    plane.onpointercancel = () => this.releaseDrag();
    plane.onkeydown = (event) => this.handleKeyDown(event);
    plane.onfocus = () => this.repainter.requestRepaint();
    plane.onblur = () => this.repainter.requestRepaint();
  }

  bindCControls() {
    const { slider, C: field } = this.elements;
    slider.oninput = () => this.setC(10 ** slider.valueAsNumber);
    slider.onchange = () => this.syncC();
    field.onchange = () => this.submitCField();
    field.onkeydown = (event) => {
      if (event.key === "Enter") this.submitCField(); // JupyterLab suppresses the change event that Enter would cause
    };
  }

  bindNavigationControls() {
    const { alphas, previous, next, preset } = this.elements;
    alphas.onclick = (event) => {
      if (this.alphaPanel.findPointAt(event) === null) this.setC(this.alphaPanel.getEventC(event));
    };
    previous.onclick = () => this.stepToBreakpoint(-1);
    next.onclick = () => this.stepToBreakpoint(1);
    preset.onchange = () => this.sendRequest({ action: "preset", name: preset.value });
  }

  bindEditButtons() {
    const { elements } = this;
    elements.undo.onclick = () => this.sendRequest({ action: "undo" });
    for (const action of ["relabel", "remove", "reset"]) {
      elements[action].onclick = ignoreRepeatedClicks(() => this.sendRequest({ action, point: this.selectedIndex }));
    }
    elements["add-negative"].onclick = ignoreRepeatedClicks(() => this.toggleAddMode(-1));
    elements["add-positive"].onclick = ignoreRepeatedClicks(() => this.toggleAddMode(1));
  }

  // Painting

  /** Draw the panels, and update all text and buttons, from the current fields. */
  paint(theme) {
    const { drag, previewScene } = this;
    const scene = previewScene ?? this.scene;
    const solution = interpolateSolution(scene, this.C);
    const highlightedIndex = drag?.index ?? this.hoveredIndex ?? this.selectedIndex;
    const highlighted = highlightedIndex === null ? [] : [highlightedIndex];
    const X = drag?.position ? scene.X.with(drag.index, drag.position) : scene.X;
    this.planePanel.paint(theme, { scene: { ...scene, X }, solution, highlighted });
    // A preview has only one C, so the α panel keeps the path from before the drag.
    const pathSolution = previewScene ? interpolateSolution(this.scene, this.C) : solution;
    this.alphaPanel?.paint(theme, { scene: this.scene, solution: pathSolution, highlighted });
    this.hingePanel?.paint(theme, { scene, solution, highlighted });

    for (const [name, text] of Object.entries(formatReadouts(solution))) this.dom.setText(name, text);
    this.elements["test-error-box"].hidden = solution.testError === null;
    this.dom.setText("point", this.getPointText(solution, highlightedIndex));
    this.dom.setText("message", this.getStatusText(solution));
    this.root.classList.toggle("previewing", previewScene !== null);
    this.root.classList.toggle("stale", this.isStale());
    if (this.isEditable) this.updateEditButtons();
  }

  /** Return whether a point has been moved, and Python has not yet sent a fit for any new position. */
  isStale() {
    return Boolean(this.drag?.position) && this.previewScene === null;
  }

  /** Return the description of point `index`, or a hint if `index` is null or the solution is stale. */
  getPointText(solution, index) {
    if (this.isStale()) return this.messages["explorer.waiting"];
    if (index === null) return this.messages[isTouchScreen() ? "explorer.tap" : "explorer.pick"];
    return describePoint(this.messages, solution, { index, includeCondition: true });
  }

  /** Return the status message or the editing hint, followed by notes on w = 0 and on unequal scales. */
  getStatusText(solution) {
    const message = this.statusMessage || this.getEditingHint();
    const zeroNormNote = solution.norm ? "" : this.messages["plot.flat"];
    const scaleNote = this.planePanel.hasEqualScales ? "" : this.messages["explorer.unequal"];
    return `${message} ${zeroNormNote} ${scaleNote}`.trim();
  }

  /** Return a hint on the edits that are possible now. Keys are mentioned only with a keyboard and the focus. */
  getEditingHint() {
    const isAdding = this.labelToAdd !== null;
    if (!this.isEditable || (this.selectedIndex === null && !isAdding)) return "";
    const pointerHint = this.messages[isAdding ? "explorer.adding" : "explorer.drag"];
    const keyHint = this.messages[isAdding ? "explorer.adding_keys" : "explorer.keys"];
    const canUseKeys = this.elements.plane.matches(":focus") && !isTouchScreen();
    return `${pointerHint} ${canUseKeys ? keyHint : ""}`;
  }

  updateEditButtons() {
    const { elements } = this;
    elements.relabel.disabled = this.selectedIndex === null;
    elements.remove.disabled = this.selectedIndex === null;
    elements["add-negative"].ariaPressed = this.labelToAdd === -1;
    elements["add-positive"].ariaPressed = this.labelToAdd === 1;
  }

  /** Replace the status message, where "" clears it, and request a repaint. */
  setStatus(message) {
    this.statusMessage = message;
    this.repainter.requestRepaint();
  }

  // C

  updateCControls() {
    const { slider, C: field } = this.elements;
    field.value = formatNumber(this.C, C_FIELD_DIGITS);
    slider.value = Math.log10(this.C);
    slider.ariaValueText = field.value;
  }

  /** Show `C`, clamped to the path's range, with `statusMessage`, and schedule `syncC`. */
  setC(C, statusMessage = "") {
    const { knots } = this.scene;
    this.C = clampToRange(C, knots[0], knots.at(-1));
    this.updateCControls();
    this.setStatus(statusMessage);
    clearTimeout(this.syncTimer);
    this.syncTimer = setTimeout(() => this.syncC(), C_SYNC_DELAY_MS);
  }

  /** Send the displayed C to Python. */
  syncC() {
    this.model.set("C", this.C);
    this.model.save_changes();
  }

  /** Show the model's C, after Python or a linked slider has changed it. */
  loadC() {
    if (this.model.get("C") === this.C) return;
    this.C = this.model.get("C");
    this.updateCControls();
    this.setStatus("");
  }

  /** Apply the text field's value. Unless it is one number in the path's range, restore the field and say why. */
  submitCField() {
    const input = this.elements.C.value;
    if (input === formatNumber(this.C, C_FIELD_DIGITS)) return;
    const minC = this.scene.knots[0];
    const maxC = this.scene.knots.at(-1);
    let errorKey = "explorer.bad_C";
    let values = [];
    try {
      values = parseNumbers(input, LEADING_ZERO_COMMA_PATTERN.test(input));
    } catch (error) {
      if (error.message === "form.slash") errorKey = error.message;
    }
    if (values.length === 1 && values[0] >= minC && values[0] <= maxC) {
      this.setC(values[0]);
      this.syncC();
    } else {
      this.updateCControls();
      this.setStatus(formatMessage(this.messages[errorKey], { low: formatNumber(minC), high: formatNumber(maxC) }));
    }
  }

  /** Set C to the nearest breakpoint above (`direction` 1) or below (−1), and describe its events. */
  stepToBreakpoint(direction) {
    const candidates = this.scene.events.filter(([C]) => direction * (C - this.C) > ROUNDING_TOLERANCE * this.C);
    if (candidates.length === 0) {
      this.setStatus(this.messages["explorer.no_more"]);
      return;
    }
    const [breakpoint] = direction > 0 ? candidates[0] : candidates.at(-1);
    const events = candidates.filter(([C]) => C === breakpoint);
    const [, pointIndex] = events[0];
    this.selectedIndex = pointIndex;
    this.setC(breakpoint, describeEvents(this.messages, events));
  }

  // Communication with Python

  /** Show the model's scene. The viewport is kept, unless the scene asks for a reset or has a point outside it. */
  loadScene() {
    const { elements, planePanel } = this;
    const previousScene = this.scene;
    const scene = this.model.get("scene");
    this.scene = scene;
    this.previewScene = null;
    this.hoveredIndex = null;
    if (!previousScene || scene.reframe || !scene.X.every((point) => planePanel.isVisible(point))) {
      planePanel.setViewport(scene.region);
    }
    if (scene.reframe || scene.y.length !== previousScene?.y.length) {
      // An index into the previous data now means another point, or none.
      this.selectedIndex = null;
      this.clearDrag();
    }

    elements.slider.min = Math.log10(scene.knots[0]);
    elements.slider.max = Math.log10(scene.knots.at(-1));
    if (previousScene) {
      elements.slider.value = Math.log10(this.C); // the text field may hold a C that is still being typed
    } else {
      this.updateCControls();
    }
    const [negativeName, positiveName] = scene.classes;
    this.dom.setClassNames(scene.classes);
    this.dom.setText("add-negative", formatMessage(this.messages["explorer.add"], { label: negativeName }));
    this.dom.setText("add-positive", formatMessage(this.messages["explorer.add"], { label: positiveName }));
    if (elements.preset) elements.preset.value = scene.preset;
    if (this.isEditable) elements.undo.disabled = !scene.undoable;
    this.repainter.requestRepaint();
  }

  /**
   * Send `request` to `Explorer._handle_request`, adding the current point count as `among`. Python uses that count
   * to ignore a request whose point index is stale.
   * @param {object} request
   * @param {string} request.action A value of `Action` in explorer.py.
   * @param {number} [request.point] The index of the point to move, preview, relabel or remove.
   * @param {number[]} [request.to] The position to add, move or preview a point at.
   * @param {number} [request.label] The label of the point to add, ±1.
   * @param {number} [request.C] The C of a preview.
   * @param {string} [request.name] The preset to load.
   */
  sendRequest(request) {
    if (this.pendingRequestCount === 0) this.startReplyTimer();
    this.pendingRequestCount += 1;
    if (request.action === "remove") this.selectedIndex = null;
    this.setStatus("");
    this.model.send({ ...request, among: this.scene.y.length });
  }

  startReplyTimer() {
    this.replyTimer = setTimeout(() => this.handleReplyTimeout(), REPLY_TIMEOUT_MS);
  }

  /** Revert to the last scene from Python, so that the points and the readouts agree. */
  handleReplyTimeout() {
    this.pendingRequestCount = 0;
    this.clearDrag();
    this.elements.preset.value = this.scene.preset;
    this.setStatus(this.messages["explorer.no_kernel"]);
  }

  /** Process Python's reply to a request. Only a preview's reply has a `scene`; other scenes arrive by the model. */
  handleReply({ action, scene, error }) {
    this.pendingRequestCount = Math.max(0, this.pendingRequestCount - 1);
    clearTimeout(this.replyTimer);
    if (this.pendingRequestCount > 0) this.startReplyTimer();
    if (action === "preview" && this.drag) this.previewScene = scene ?? null;
    if (action === "move" && this.pendingRequestCount === 0 && this.drag?.isReleased) this.clearDrag();
    this.setStatus(error ?? "");
    if (!this.drag?.isReleased) this.requestPreview();
  }

  /** Request the fit at the dragged point's position, unless it was already requested or a request is pending. */
  requestPreview() {
    const { drag } = this;
    if (this.pendingRequestCount > 0 || !drag?.position || drag.requestedPosition === drag.position) return;
    drag.requestedPosition = drag.position;
    this.sendRequest({ action: "preview", point: drag.index, to: drag.position, C: this.C });
  }

  // Editing

  /** Make the next click in the plane add a point with `label`, or cancel that if it is already so. */
  toggleAddMode(label) {
    this.labelToAdd = this.labelToAdd === label ? null : label;
    this.elements.plane.focus({ preventScroll: true });
    this.setStatus("");
  }

  addPoint(position) {
    this.sendRequest({ action: "add", label: this.labelToAdd, to: position });
    this.labelToAdd = null;
  }

  isDragging() {
    return this.drag !== null && !this.drag.isReleased;
  }

  /** Move the dragged point to `pixel`, once that is DRAG_THRESHOLD_PIXELS away from where the drag started. */
  updateDrag(pixel) {
    const { drag } = this;
    const distance = Math.hypot(pixel[0] - drag.startPixel[0], pixel[1] - drag.startPixel[1]);
    if (drag.position || distance > DRAG_THRESHOLD_PIXELS) drag.position = this.planePanel.toData(pixel);
    this.requestPreview();
  }

  /** End any drag in progress, and send the move to Python if the point was moved. */
  releaseDrag() {
    if (!this.isDragging()) return;
    if (!this.drag.position) {
      this.drag = null;
      return;
    }
    this.drag.isReleased = true;
    this.sendRequest({ action: "move", point: this.drag.index, to: this.drag.position });
  }

  clearDrag() {
    this.drag = null;
    this.previewScene = null;
  }

  // Pointer and keyboard input

  handlePointerMove(panel, event) {
    const isPlane = panel === this.planePanel;
    if (isPlane && this.isDragging()) {
      this.updateDrag(panel.getEventPixel(event));
    } else if (panel === this.alphaPanel && event.buttons && event.pointerType !== "touch") {
      this.setC(panel.getEventC(event));
    } else {
      this.hoveredIndex = panel.findPointAt(event);
    }
    if (isPlane && this.labelToAdd !== null) {
      panel.canvas.style.cursor = "crosshair";
    } else {
      panel.canvas.style.cursor = this.hoveredIndex === null ? "" : "pointer";
    }
    this.repainter.requestRepaint();
  }

  handlePointerDown(panel, event) {
    const isPlane = panel === this.planePanel;
    const pixel = panel.getEventPixel(event);
    if (isPlane && this.labelToAdd !== null) {
      this.addPoint(panel.toData(pixel));
      return;
    }
    const index = panel.findPointAt(event);
    // In the α panel, C is set by the click event, because this touch may be the start of a scroll.
    if (panel === this.alphaPanel && index === null) return;
    this.selectedIndex = index;
    if (isPlane && this.isEditable && index !== null) {
      this.drag = { index, startPixel: pixel };
      panel.canvas.setPointerCapture(event.pointerId);
    }
    this.setStatus("");
  }

  handleKeyDown(event) {
    if (!this.runKeyCommand(event)) return;
    this.hoveredIndex = null;
    event.preventDefault();
    event.stopPropagation();
    this.repainter.requestRepaint();
  }

  /** Run the command for a key that was pressed in the plane. Return false if the key has none. */
  runKeyCommand(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) {
      const isUndo = this.isEditable && event.code === "KeyZ" && !event.shiftKey;
      if (isUndo) this.sendRequest({ action: "undo" });
      return isUndo;
    }
    const canEditSelection = this.isEditable && this.selectedIndex !== null;
    const direction = ARROW_KEY_DIRECTIONS[event.key];
    const editAction = EDIT_ACTIONS_BY_KEY_CODE[event.code];
    if (direction && event.shiftKey && canEditSelection) {
      this.moveSelectedPoint(direction);
    } else if (direction) {
      this.selectAdjacentPoint(direction);
    } else if (editAction && canEditSelection) {
      if (!event.repeat) this.sendRequest({ action: editAction, point: this.selectedIndex });
    } else if (event.key === "Enter" && this.labelToAdd !== null) {
      this.addPoint(this.planePanel.center);
    } else if (event.key === "Escape") {
      this.selectedIndex = null;
      this.labelToAdd = null;
    } else {
      return false;
    }
    return true;
  }

  /** Move the selected point one step along the unit vector `direction`, as a drag that is released at once. */
  moveSelectedPoint(direction) {
    const { plotHeight, unitsPerPixel } = this.planePanel;
    const stepPixels = plotHeight / KEY_STEPS_PER_PLOT_HEIGHT;
    const start = this.drag?.position ?? this.scene.X[this.selectedIndex];
    const position = start.map((value, axis) => value + stepPixels * unitsPerPixel[axis] * direction[axis]);
    this.drag = { index: this.selectedIndex, position };
    this.releaseDrag();
  }

  /** Select the next index for right or down, and the previous for left or up. Without a selection, select 0. */
  selectAdjacentPoint([right, up]) {
    const pointCount = this.scene.y.length;
    this.selectedIndex = this.selectedIndex === null ? 0 : (this.selectedIndex + right - up + pointCount) % pointCount;
  }
}
