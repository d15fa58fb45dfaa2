// Builds the widgets' DOM. Strings are inserted as text, never as markup, because they can come from a user's data.

const EDIT_BUTTON_NAMES = ["add-negative", "add-positive", "relabel", "remove", "undo", "reset"];

function isTouchScreen() {
  return matchMedia("(pointer: coarse)").matches;
}

/** Creates a view's elements. One that is named NAME gets the class svm-NAME, and is stored as `elements[NAME]`. */
class ViewDom {
  elements = {};

  /** @param {Object<string, string>} messages The translated templates, by catalog key. */
  constructor(messages) {
    this.messages = messages;
  }

  /** Create an element with the DOM `properties`, and with `children`, which are nodes or strings. */
  createElement(tagName, name, { children = [], ...properties } = {}) {
    const element = document.createElement(tagName);
    element.className = `svm-${name}`;
    Object.assign(element, properties);
    element.append(...children);
    this.elements[name] = element;
    return element;
  }

  /** Create a <div> that contains `children`. */
  createGroup(name, children) {
    return this.createElement("div", name, { children });
  }

  /** Create a button whose text is the message explorer.NAME, or is empty if there is no such message. */
  createButton(name) {
    return this.createElement("button", name, { type: "button", textContent: this.messages[`explorer.${name}`] });
  }

  /** Create a <figure> with an optional `caption` above the canvas `name`. */
  createPanel(name, caption) {
    const panel = this.createElement("figure", `${name}-panel`);
    if (caption) panel.append(this.createElement("figcaption", "caption", { textContent: caption }));
    panel.append(this.createElement("canvas", name, { role: "img", ariaLabel: this.messages[`explorer.${name}`] }));
    return panel;
  }

  /** Create a box with `label` above the <output> `name`. With `pointKind`, that kind's marker precedes the label. */
  createReadout(name, label, pointKind) {
    const heading = this.createGroup("term", [label]);
    if (pointKind) heading.prepend(this.createElement("span", `mark ${pointKind}`));
    const output = this.createElement("output", name, { dir: "ltr", ariaLive: "off", ariaLabel: label });
    return this.createGroup(`${name}-box`, [heading, output]);
  }

  /** Create the row with the markers and names of the classes, and the description of the highlighted point. */
  createLegend() {
    return this.createGroup("legend", [
      this.createElement("span", "mark negative"),
      this.createElement("bdi", "negative-name"),
      this.createElement("span", "mark positive"),
      this.createElement("bdi", "positive-name"),
      this.createElement("span", "point"),
    ]);
  }

  createStatusLine() {
    return this.createElement("div", "message", { role: "status" });
  }

  /** Set the text of the element `name` if it exists. Equal text is skipped, as a screen reader would repeat it. */
  setText(name, text) {
    const element = this.elements[name];
    if (element && element.textContent !== text) element.textContent = text;
  }

  setClassNames([negativeName, positiveName]) {
    this.setText("negative-name", negativeName);
    this.setText("positive-name", positiveName);
  }
}

/** Create the text field and the slider for C, and unless `compact` the buttons that step to a breakpoint. */
function createCRow(dom, compact) {
  const field = dom.createElement("input", "C", { type: "text", inputMode: "decimal" });
  const children = [
    dom.createElement("label", "C-label", { children: ["C =", field] }),
    dom.createElement("input", "slider", { type: "range", step: "any", ariaLabel: "C" }),
  ];
  if (!compact) children.push(dom.createGroup("steps", [dom.createButton("previous"), dom.createButton("next")]));
  return dom.createElement("div", "row svm-C-row", { dir: "ltr", children });
}

/** Create the menu of `presets`, and unless `offline` the buttons that edit the data. */
function createDataRow(dom, { presets, offline }) {
  const options = presets.map((name) => new Option(dom.messages[`explorer.${name}`], name));
  const menu = dom.createElement("select", "preset", { children: options });
  const children = [dom.createElement("label", "data", { children: [dom.messages["explorer.data"], menu] })];
  if (!offline) children.push(...EDIT_BUTTON_NAMES.map((name) => dom.createButton(name)));
  return dom.createGroup("row svm-data-row", children);
}

function createExplorerReadouts(dom) {
  const { messages } = dom;
  return dom.createGroup("readouts", [
    dom.createReadout("width", messages["solution.width"]),
    dom.createReadout("half-norm", isolateLeftToRight("½‖w‖²")),
    dom.createReadout("penalty", isolateLeftToRight("CΣξ")),
    ...POINT_KINDS.map((kind) => dom.createReadout(kind, messages[`kind.${kind}`], kind)),
    dom.createReadout("b", "b"),
    dom.createReadout("training-error", messages["plot.training_error"]),
    dom.createReadout("test-error", messages["plot.held_out_error"]),
  ]);
}

/** Append the explorer's elements to `root`, and return their ViewDom. */
function buildExplorerDom(root, settings) {
  const { text: messages, compact, offline } = settings;
  const dom = new ViewDom(messages);
  const header = dom.createGroup("dials", [createExplorerReadouts(dom)]);
  // In a notebook, an ipywidgets slider controls the compact view, so this row is created but not shown.
  const cRow = createCRow(dom, compact);
  if (!compact || offline) header.prepend(cRow);
  root.classList.toggle("compact", compact);
  root.append(header);
  if (compact) {
    root.append(dom.createGroup("panels", [dom.createPanel("plane")]));
  } else {
    const panels = ["plane", "alphas", "hinge"].map((name) => dom.createPanel(name, messages[`explorer.${name}`]));
    root.append(createDataRow(dom, settings), dom.createGroup("panels", panels));
  }
  root.append(dom.createLegend(), dom.createStatusLine());
  dom.elements.plane.tabIndex = 0;
  return dom;
}
