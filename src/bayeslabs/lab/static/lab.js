// The course's additions to JupyterLab. `shared(name)` gives one of JupyterLab's own packages.
export async function activate(app, shared) {
  const { Widget } = await shared("@lumino/widgets");
  const { ServerConnection } = await shared("@jupyterlab/services");
  const settings = app.serviceManager.serverSettings;
  const ask = (path, init = {}) =>
    ServerConnection.makeRequest(`${settings.baseUrl}bayeslabs/${path}`, init, settings);
  const add = (parent, tag, properties) =>
    parent.appendChild(Object.assign(document.createElement(tag), properties));
  add(document.head, "link", { rel: "stylesheet", href: new URL("lab.css", import.meta.url) });

  const documents = () => [...app.shell.widgets("main")].flatMap((one) => one.context ?? []);
  const saveAll = () =>
    Promise.all(documents().map((one) => one.isReady && one.model.dirty && one.save()));
  // Shutting down asks whether you are sure, and this is done before you can answer.
  app.commands.commandExecuted.connect((_, { id }) => id === "filemenu:shutdown" && saveAll());

  // A double click shows a text cell's source, but leaves the keys as commands, of which X cuts it.
  const edit = async () => {
    await app.commands.execute("notebook:enter-edit-mode");
    const { editor, model } = app.shell.currentWidget.content.activeCell;
    const text = model.sharedModel.getSource();
    if (/^\*Write your answer to \S+ here\.\*$/.test(text)) {
      editor.setSelection({ start: editor.getPositionAt(0), end: editor.getPositionAt(text.length) });
    }
  };
  const onText = ({ target }) => target.closest?.(".jp-MarkdownCell .jp-RenderedMarkdown");
  addEventListener("dblclick", (event) => onText(event) && setTimeout(edit), true);

  const isEnabled = () => app.shell.currentWidget?.context?.contentsModel?.type === "notebook";
  // JupyterLab's own Run All stops at the first blank, where the grader carries on.
  app.commands.addCommand("bayeslabs:run-all", {
    label: "Restart and Run All, Past Any Errors",
    isEnabled,
    async execute() {
      const { sessionContext, content } = app.shell.currentWidget;
      const { NotebookActions } = await shared("@jupyterlab/notebook");
      let stopped = false;
      const stop = (_, { id }) => (stopped ||= /interrupt|restart|shutdown/.test(id));
      await sessionContext.restartKernel();
      app.commands.commandExecuted.connect(stop);
      for (const cell of [...content.widgets]) {
        if (stopped || content.isDisposed) break;
        if (!cell.isDisposed) await NotebookActions.runCells(content, [cell], sessionContext);
      }
      app.commands.commandExecuted.disconnect(stop);
    },
  });

  app.commands.addCommand("bayeslabs:pdf", {
    label: "Save as PDF…",
    isEnabled,
    async execute() {
      const { path } = app.shell.currentWidget.context;
      await saveAll();
      const response = await ask(`paper/${path.split("/").map(encodeURIComponent).join("/")}`);
      document.getElementById("bayeslabs-paper")?.remove();
      add(document.body, "iframe", {
        id: "bayeslabs-paper",
        srcdoc: await response.text(),
        onload: ({ target }) => target.contentWindow.print(),
      });
    },
  });

  const home = new Widget();
  Object.assign(home.title, { label: "Start", closable: true });
  home.id = "bayeslabs-home";
  home.node.tabIndex = -1;
  const refresh = async (init) => {
    const response = await ask("home", init);
    if (response.ok) home.node.innerHTML = await response.text();
    return response.ok;
  };
  home.node.addEventListener("click", async (event) => {
    const { open, take } = event.target.dataset;
    if (open) {
      event.preventDefault();
      app.commands.execute("docmanager:open", { path: open });
    } else if (take !== undefined) {
      await saveAll();
      await refresh({ method: "POST", body: JSON.stringify({ take }) });
      for (const one of documents()) if (one.path === take) await one.revert();
    }
  });
  const show = (activate = true) => {
    if (!home.isAttached) app.shell.add(home, "main", { activate });
    if (activate) app.shell.activateById(home.id);
  };
  if (!(await refresh())) return;
  app.commands.addCommand("bayeslabs:home", { label: "Start Page", execute: () => show() });
  home.onActivateRequest = () => home.node.focus();
  home.onAfterShow = () => saveAll().then(() => refresh());
  // A link to one notebook, such as Binder's, should show that notebook.
  const asked = performance.getEntriesByType("navigation")[0].name.includes("/tree/");
  app.restored.then(() => show(!asked));
}
