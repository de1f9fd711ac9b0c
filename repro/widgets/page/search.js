// Turns clicks and keys into requests, and replies into the page. All state worth keeping is the kernel's.

const POLL_MS = 700;
const SLOW_MS = 8000;
const UPLOAD_PART = 4e6;
const LARGEST_EXAMPLE = 200e6;
const ANSWER_KEYS = { y: "relevant", n: "irrelevant", s: "skip" };
const REST_KEYS = { enter: "irrelevant", a: "relevant", k: "skip" };
const KEEPS_THE_GRID = ["refresh", "thumbnails", "enlarge", "list", "export"];

class SearchPage {
  constructor(model, root) {
    root.innerHTML = LAYOUT;
    this.root = root;
    this.parts = Object.fromEntries([...root.querySelectorAll("[data-part]")].map((e) => [e.dataset.part, e]));
    this.link = new Link(model, (...reply) => this.onReply(...reply), (...reply) => this.onPictures(...reply));
    this.grid = new Tiles(this.parts.grid, (tile, name) => this.use(tile, name));
    this.listing = new Tiles(this.parts.listing, (tile, name) => this.use(tile, name));
    Object.assign(this, { view: null, cursor: 0, usesKeys: false, enlarged: null, error: "" });
    this.listen();
    this.timer = setInterval(() => this.tick(), POLL_MS);
    this.send({ do: "refresh" });
  }

  send(request, buffers) {
    if (request.do !== "refresh") {
      this.error = "";
      setText(this.parts.message, request.do === "export" ? "Exporting…" : "");
    }
    this.link.send(request, buffers);
    this.paint();
  }

  tick() {
    if (this.view?.indexing && !this.link.pending().length) this.send({ do: "refresh" });
    else if (this.link.pending().length) this.paint();
  }

  onReply(reply, request) {
    if (reply.error) this.error = reply.error;
    if (request?.do === "export") setText(this.parts.message, reply.message);
    if (reply.view) {
      const { view } = reply;
      if (view.words !== this.view?.words) this.parts.words.value = view.words ?? "";
      if (view.settings.cutoff !== this.view?.settings.cutoff) this.parts.cutoff.value = 100 * view.settings.cutoff;
      this.view = view;
      if (this.grid.set(view.grid, () => this.paint())) this.cursor = 0;
      this.listing.set(view.listing.tiles, () => this.paint());
      this.link.fetchThumbnails(this.grid.ids);
      this.link.fetchThumbnails(this.listing.ids);
      this.link.forgetThumbnailsExcept([...this.grid.ids, ...this.listing.ids]);
      paintFrame(this.parts, view);
    }
    this.paint();
  }

  onPictures(request, urls, error) {
    if (error) this.error = error;
    if (request.do === "enlarge" && urls.size) {
      if (this.largeUrl) URL.revokeObjectURL(this.largeUrl);
      this.largeUrl = urls.get(request.picture);
      if (this.enlarged?.id === request.picture) this.parts.large.src = this.largeUrl;
    }
    this.paint();
  }

  paint() {
    const { parts, view, link, grid } = this;
    const pending = link.pending();
    const late = pending.some((request) => performance.now() - request.since > SLOW_MS && request.do !== "export");
    const waiting = "Waiting for the kernel. If it has died, reload: every answer that reached it is saved.";
    setText(parts.error, this.error || view?.failure || (late && !view?.indexing ? waiting : ""));
    this.root.dataset.busy = pending.length > 0;
    if (!view) return;

    // A click shows at once. Pictures that a request is about to replace take no more clicks.
    const answers = pending.filter((request) => request.do === "answer");
    const unsaved = new Map(answers.map((request) => [request.picture, request.answer]));
    const staysPut = (request) => request.do === "answer" && grid.ids.length > 1 && grid.ids.includes(request.picture);
    grid.locked = pending.some((request) => !KEEPS_THE_GRID.includes(request.do) && !staysPut(request));
    this.listing.locked = grid.locked || answers.length > 0;
    const shared = { urls: link.urls, unsaved, cutoff: parts.cutoff.value / 100 };
    grid.paint({ ...shared, cursor: this.usesKeys && grid.ids.length > 1 ? this.cursor : -1 });
    this.listing.paint(shared);
    parts.percent.value = `${parts.cutoff.value}%`;

    const open = grid.tiles.filter((tile) => !tile.answer && !unsaved.has(tile.id)).length;
    const single = grid.tiles.length === 1;
    const which = single ? "It is" : open === grid.tiles.length ? "All are" : "The rest are";
    const none = which === "All are" ? "None is relevant" : `${which} not relevant`;
    setText(parts.restIrrelevant, open ? none : "Next");
    setText(parts.restRelevant, open ? `${which} relevant` : "");
    setText(parts.restSkip, open ? (single ? "Skip" : which === "All are" ? "Show others" : "Skip the rest") : "");
    for (const button of [parts.restIrrelevant, parts.restRelevant, parts.restSkip]) {
      button.setAttribute("aria-disabled", !grid.ready || !grid.tiles.length);
    }
    parts.undo.disabled = !view.canUndo && !answers.length;
    parts.export.disabled = pending.some((request) => request.do === "export");
  }

  use(tile, name) {
    if (this.grid.ids.includes(tile.id)) this.cursor = this.grid.ids.indexOf(tile.id);
    if (name !== "enlarge") return this.send({ do: "answer", picture: tile.id, answer: name });
    this.enlarged = tile;
    this.parts.large.src = this.link.urls.get(tile.id) || "";
    setText(this.parts.caption, tile.name);
    this.parts.dialog.showModal();
    this.parts.dialog.focus();
    this.link.send({ do: "enlarge", picture: tile.id });
  }

  closeDialog(answer) {
    if (answer) this.use(this.enlarged, answer);
    this.parts.dialog.close();
    this.root.focus({ preventScroll: true });
  }

  answerRest(answer) {
    if (this.grid.ready && this.grid.tiles.length) this.send({ do: "rest", grid: this.grid.ids, answer });
  }

  async addExamples(files) {
    for (const file of files) {
      if (file.size > LARGEST_EXAMPLE) {
        this.error = `${file.name}: an example may have at most ${LARGEST_EXAMPLE / 1e6} MB.`;
        return this.paint();
      }
      // In parts, since a Jupyter server drops the connection on a message over 10 MB.
      const content = await file.arrayBuffer();
      for (let start = 0; start < content.byteLength; start += UPLOAD_PART) {
        this.send({ do: "upload", start }, [content.slice(start, start + UPLOAD_PART)]);
      }
      this.send({ do: "example", name: file.name });
    }
  }

  // Returns whether the key was ours.
  onKey(event) {
    const key = event.key.toLowerCase();
    if (event.target.matches("input, select") || event.altKey) return false;
    if (event.ctrlKey || event.metaKey || (event.shiftKey && key === "enter")) return false;
    if (event.target.matches("button, summary") && (key === "enter" || key === " ")) return false;
    if (this.parts.dialog.open) {
      if (!(key in ANSWER_KEYS || key === " " || key === "escape")) return false;
      if (!event.repeat) this.closeDialog(ANSWER_KEYS[key]);
      return true;
    }
    const { grid } = this;
    const columns = getComputedStyle(grid.element).gridTemplateColumns.split(" ").length;
    let move = { arrowleft: -1, arrowright: 1, arrowup: -columns, arrowdown: columns }[key];
    if (!move && !(key in ANSWER_KEYS || key in REST_KEYS || key === " " || key === "u")) return false;
    if (event.repeat && !move) return true; // A key that is held down must not answer picture after picture.
    const tile = grid.ready && grid.tiles[this.cursor];
    if (key === "u") this.send({ do: "undo" });
    else if (key in REST_KEYS) this.answerRest(REST_KEYS[key]);
    else if (key === " " && tile) this.use(tile, "enlarge");
    else if (key in ANSWER_KEYS && tile) this.use(tile, ANSWER_KEYS[key]), (move = 1);
    if (move && grid.tiles[this.cursor + move]) this.cursor += move;
    this.usesKeys ||= Boolean(move);
    this.paint();
    return true;
  }

  listen() {
    const { parts, root } = this;
    const on = (element, type, act) => element.addEventListener(type, act);
    const onClick = (element, act) => on(element, "click", (event) => event.detail > 1 || act(event));
    const onSubmit = (form, act) => on(form, "submit", (event) => (event.preventDefault(), act(), focus()));
    const focus = () => root.focus({ preventScroll: true });
    const configure = (settings) => (this.send({ do: "configure", settings }), focus());
    const list = (listing) => this.send({ do: "list", listing });

    on(root, "keydown", (event) => this.onKey(event) && (event.preventDefault(), event.stopPropagation()));
    // After a mouse click on a button, Enter should mean "next", not press that button again.
    on(root, "click", (e) => e.detail && !parts.dialog.open && document.activeElement.matches("button") && focus());
    on(root, "focusin", (event) => root.contains(event.relatedTarget) || this.send({ do: "refresh" }));
    on(root, "dragover", (event) => event.preventDefault());
    on(root, "drop", (event) => (event.preventDefault(), this.addExamples([...event.dataTransfer.files])));

    onClick(parts.restIrrelevant, () => this.answerRest("irrelevant"));
    onClick(parts.restRelevant, () => this.answerRest("relevant"));
    onClick(parts.restSkip, () => this.answerRest("skip"));
    on(parts.undo, "click", () => this.send({ do: "undo" }));
    onClick(parts.dialog, (event) => this.closeDialog(event.target.dataset.answer));
    onClick(parts.example, () => parts.file.click());
    on(parts.file, "change", () => (this.addExamples([...parts.file.files]), (parts.file.value = ""), focus()));
    onSubmit(parts.wording, () => this.send({ do: "words", words: parts.words.value }));

    on(parts.searches, "change", () => (this.send({ do: "open", name: parts.searches.value }), focus()));
    onClick(parts.new, () => ((parts.naming.hidden = !parts.naming.hidden), parts.name.focus()));
    onSubmit(parts.naming, () => {
      this.send({ do: "open", name: parts.name.value.trim() });
      parts.naming.reset();
      parts.naming.hidden = true;
    });
    on(parts.goal, "change", () => configure({ goal: parts.goal.value }));
    on(parts.size, "change", () => configure({ grid: Number(parts.size.value) }));
    on(parts.sampler, "change", () => {
      // Only teaching consults the sampler, and asymmetric propagation needs each answer before its next pick.
      const sampler = parts.sampler.value;
      configure({ sampler, goal: "teach", ...(sampler.startsWith("asymmetric") && { grid: 1 }) });
    });

    for (const tab of parts.tabs.children) on(tab, "click", () => list({ tab: tab.dataset.tab, page: 0 }));
    on(parts.previous, "click", () => list({ page: this.view.listing.page - 1 }));
    on(parts.next, "click", () => list({ page: this.view.listing.page + 1 }));
    on(parts.filter, "input", () => list({ filter: parts.filter.value, page: 0 }));
    on(parts.cutoff, "input", () => this.paint());
    on(parts.cutoff, "change", () => this.send({ do: "configure", settings: { cutoff: parts.cutoff.value / 100 } }));
    on(parts.export, "click", (event) => event.detail > 1 && event.preventDefault());
    onSubmit(parts.exporting, () =>
      this.send({ do: "export", destination: parts.destination.value, copies: parts.copies.checked }),
    );
  }

  close() {
    clearInterval(this.timer);
    this.link.close();
  }
}

function render({ model, el }) {
  const root = el.appendChild(Object.assign(document.createElement("div"), { className: "rf", tabIndex: 0 }));
  root.dataset.lmSuppressShortcuts = "true"; // Or JupyterLab takes Y, S and A for its own commands.
  const page = new SearchPage(model, root);
  if (model.get("whole_page")) {
    document.documentElement.classList.add("rf-whole-page");
    setTimeout(() => root.focus({ preventScroll: true }));
  }
  return () => page.close();
}

export default { render };
