// A JupyterLab extension that makes the links of a class report work in the HTML viewer.
//
// The viewer's sandbox gives a page an opaque origin, so its links send no cookie and end at the login page. The
// reports at the paths below get JupyterLab's origin, still without scripts. Every other file keeps the full sandbox.
// The extension imports nothing, so this file is its source and needs no build step.
(() => {
  "use strict";

  const REPORT_PATH = /^(reports\/[^/]+\/)?report\.html$/;
  const REPORT_SANDBOX = ["allow-same-origin", "allow-popups", "allow-popups-to-escape-sandbox"];
  // The viewer marks links to "_blank" as disabled, so a new browser tab is requested by name.
  const BROWSER_TAB_NAME = "svmlab-report-link";

  function isCourseRoot() {
    const pageConfig = JSON.parse(document.getElementById("jupyter-config-data").textContent);
    return pageConfig.svmlabIsCourseRoot === true;
  }

  function connectLink(app, link) {
    const baseUrl = app.serviceManager.serverSettings.baseUrl;
    const filesPrefix = new URL("files/", baseUrl).href;
    link.target = BROWSER_TAB_NAME;
    link.rel = "noopener";
    if (link.dataset.serverPath) {
      link.href = new URL(link.dataset.serverPath, baseUrl).href;
      link.hidden = false;
    } else if (link.href.startsWith(filesPrefix)) {
      link.addEventListener("click", (event) => {
        event.preventDefault();
        const [quotedPath] = link.href.slice(filesPrefix.length).split("#");
        app.commands.execute("docmanager:open", { path: decodeURIComponent(quotedPath) });
      });
    }
  }

  function connectViewer(app, viewer, context) {
    if (!REPORT_PATH.test(context.path)) {
      return;
    }
    viewer.content.sandbox = REPORT_SANDBOX;
    const frame = viewer.content.node.querySelector("iframe");
    frame.addEventListener("load", () => {
      for (const link of frame.contentDocument?.querySelectorAll("a") ?? []) {
        connectLink(app, link);
      }
    });
  }

  const plugin = {
    id: "svmlab:report-links",
    autoStart: true,
    activate(app) {
      if (isCourseRoot()) {
        const createNew = (viewer, context) => connectViewer(app, viewer, context);
        app.docRegistry.addWidgetExtension("HTML Viewer", { createNew });
      }
    },
  };

  // The interface of a Module Federation container, through which JupyterLab loads a prebuilt extension.
  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB.svmlab = {
    init() {},
    get: async () => () => ({ __esModule: true, default: plugin }),
  };
})();
