// The entry points: anywidget calls `render`, and a page without Python calls `renderOfflineWidget`.

const VIEW_CLASSES = { explorer: ExplorerView, flipbook: FrameView }; // by `ViewKind` in widget.py

/** Append the view of `model` to the element `el`. Return a function that removes its listeners and timers. */
function render({ model, el }) {
  const settings = model.get("settings");
  const root = document.createElement("div");
  root.className = "svm-explorer";
  root.dir = settings.dir;
  root.lang = settings.lang;
  el.append(root);
  const view = new VIEW_CLASSES[settings.kind](model, root, settings);

  // Keys pressed in a control must not trigger JupyterLab's shortcuts, except those with Ctrl other than Ctrl+Z.
  // JupyterLab reads the attribute from the control itself, so this capturing listener has to run before JupyterLab's.
  const suppressJupyterShortcut = ({ target, ctrlKey, metaKey, code }) => {
    if (!root.contains(target)) return;
    const belongsToView = !(ctrlKey || metaKey) || code === "KeyZ";
    target.toggleAttribute("data-lm-suppress-shortcuts", belongsToView);
  };
  addEventListener("keydown", suppressJupyterShortcut, { capture: true });
  return () => {
    view.dispose();
    removeEventListener("keydown", suppressJupyterShortcut, { capture: true });
  };
}

/** Implements anywidget's model interface without Python. The only request that it supports is "preset". */
class OfflineModel {
  listenersByEvent = {};

  /** @param {object} state The result of `SceneWidget.export_offline_state` in widget.py. */
  constructor(state) {
    this.state = state;
    this.scenesByPreset = { ...state.others, [state.scene.preset]: state.scene };
  }

  get(name) {
    return this.state[name];
  }

  set(name, value) {
    this.state[name] = value;
    this.emitEvent(`change:${name}`);
  }

  on(eventName, listener) {
    this.listenersByEvent[eventName] ??= [];
    this.listenersByEvent[eventName].push(listener);
  }

  save_changes() {}

  send({ action, name }) {
    this.set("scene", { ...this.scenesByPreset[name], reframe: true });
    this.emitEvent("msg:custom", { action });
  }

  emitEvent(eventName, payload) {
    for (const listener of this.listenersByEvent[eventName] ?? []) listener(payload);
  }
}

/** Append a widget to `container`, given the `state` that its `export_offline_state` method returned in Python. */
function renderOfflineWidget(container, state) {
  render({ model: new OfflineModel(state), el: container });
}
