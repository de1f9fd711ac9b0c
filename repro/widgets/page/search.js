// Turns clicks and keys into requests, and replies into the page. All state worth keeping is the session's.

const POLL_MS = 700;
const SLOW_MS = 2000;
const KEEPS_THE_GRID = ["refresh", "thumbnails", "enlarge", "list", "export", "upload", "rename", "plan"];
const CHANGES_THE_SEARCH = ["open", "new", "delete"];

class SearchPage {
  // `whenLost` is what to say while the other end is silent.
  constructor(root, surface, link, whenLost) {
    Object.assign(root, { className: "rf", tabIndex: -1, innerHTML: LAYOUT });
    const parts = Object.fromEntries([...root.querySelectorAll("[data-part]")].map((e) => [e.dataset.part, e]));
    // After a click, the next key is for the grid's next open picture, and overwrites nothing.
    const use = (tiles, tile, name, point) => {
      if (!this.use(tiles, tile, name, point) || name === "enlarge") return;
      this.active = this.grid;
      this.grid.cursor = this.nextOpen(this.grid.cursor - 1);
      this.focusCursor(false);
    };
    Object.assign(this, { root, surface, parts, link, whenLost, view: null, enlarged: null });
    this.notices = new Notices(parts);
    this.active = this.grid = new Tiles(parts.grid, link.urls, use);
    this.listing = new Tiles(parts.listing, link.urls, use);
    link.onReply = (...reply) => this.onReply(...reply);
    link.onChange = () => this.paint();
    listen(this, surface);
    this.listeners = new AbortController();
    this.holdStillUnderThePointer();
    // Not on focus, which comes with a click, and would change the picture under it.
    document.addEventListener("visibilitychange", () => document.hidden || this.refresh(), this.listeners);
    this.timer = setInterval(() => (this.view?.indexing && this.refresh(), this.paint()), POLL_MS);
  }

  // From press to release nothing changes, so that a click means what the user saw on pressing.
  holdStillUnderThePointer() {
    let timer;
    this.root.addEventListener("pointerdown", (event) => {
      clearTimeout(timer);
      if (event.button === 0 && !event.target.closest("select, input")) this.link.hold();
      else this.link.release();
    });
    for (const type of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
      const later = () => (clearTimeout(timer), (timer = setTimeout(() => this.link.release(), 30))); // The click comes first.
      window.addEventListener(type, later, { capture: type !== "blur", signal: this.listeners.signal });
    }
  }

  refresh() {
    if (this.view && !this.link.lost && !this.link.pending().length) this.link.send({ do: "refresh" });
  }

  // Says why, if the page cannot take a click or key now. `isSeen` is false for pictures that have just changed.
  isRefused(isSeen = true) {
    if (this.link.lost) this.notices.hint("That was not saved.");
    else if (!this.view || !isSeen) this.notices.hint("Not taken, since the pictures were changing. Try again.");
    return this.link.lost || !this.view || !isSeen;
  }

  // Sends what the user asked for. Returns whether it could.
  change(request) {
    if (this.isRefused()) return false;
    this.notices.clear();
    this.link.send({ turn: this.view.turn, ...request });
    this.paint();
    return true;
  }

  onReply(reply, request) {
    this.notices.add("error", reply.error);
    this.notices.add("message", reply.message);
    if (request?.do === "enlarge" && request.picture === this.enlarged?.id && reply.pictures?.[request.picture]) {
      this.parts.large.src = dataUrl(reply.pictures[request.picture]);
    }
    if (reply.plan && request) askAboutCheck(this, reply.plan);
    if (reply.view) this.show(reply.view, reply.undone ?? [request?.picture], Boolean(reply.undone));
    this.paint();
  }

  show(view, own, isUndo) {
    const { parts, grid, listing } = this;
    const hadFocus = document.activeElement.matches(".rf-tile") && this.root.contains(document.activeElement);
    const turned = view.turn !== this.view?.turn;
    if (view.words !== this.view?.words || turned) parts.words.value = view.words ?? "";
    if (view.settings.cutoff !== this.view?.settings.cutoff) parts.cutoff.value = 100 * view.settings.cutoff;
    if (turned && this.enlarged) this.closeEnlargement();
    this.view = view;
    grid.takesPoints = listing.takesPoints = view.takesPoints;
    const renewed = grid.set(view.grid, own);
    const undone = isUndo ? grid.ids.findIndex((id) => own.includes(id)) : -1;
    if (undone >= 0) grid.cursor = undone;
    else if (renewed || turned) grid.cursor = this.nextOpen(-1);
    listing.set(view.listing.tiles, own);
    this.link.wantThumbnails(grid.ids, listing.ids);
    this.paintFrame();
    if (hadFocus) this.focusCursor(false);
    if ((renewed || isUndo) && this.byKeys && this.active === grid) this.focusCursor(true);
    setTimeout(() => this.paint(), SETTLE_MS + 5);
    this.onView?.(view);
  }

  get saving() {
    const answers = this.link.pending((request) => request.do === "answer");
    return new Map(answers.map((request) => [request.picture, request.answer]));
  }

  paintFrame() {
    if (this.view) paintFrame(this.parts, this.view);
  }

  paint() {
    const { parts, view, link, grid, listing, saving } = this;
    const pending = link.pending();
    const exporting = pending.some((request) => request.do === "export");
    const slow = pending.some((request) => request.turn >= 0 && performance.now() - request.since > SLOW_MS);
    this.notices.set("status", link.lost && this.whenLost, view?.failure);
    if (!link.lost && (exporting || slow)) this.notices.hint(exporting ? "Exporting…" : "Still working on that…");
    else if (/…$/.test(this.notices.lines.hint[0])) this.notices.set("hint");
    Object.assign(this.root.dataset, { busy: pending.length > 0, lost: link.lost, loaded: Boolean(view) });
    if (!view) return;

    // Pictures that a request is about to replace take no more answers.
    const staysPut = (request) => request.do === "answer" && grid.ids.length > 1;
    grid.locked = pending.some((request) => !KEEPS_THE_GRID.includes(request.do) && !staysPut(request));
    listing.locked = pending.some((request) => CHANGES_THE_SEARCH.includes(request.do));
    const hasKeys = this.surface === document || this.root.contains(document.activeElement);
    for (const tiles of [grid, listing]) {
      tiles.paint({ saving, cutoff: parts.cutoff.value / 100, showCursor: hasKeys && tiles === this.active });
    }
    parts.percent.value = `${parts.cutoff.value}%`;
    paintRest(parts, grid.tiles.filter(({ id, answer }) => !answer && !saving.has(id)).length, grid.ids.length, grid.ready);
    parts.undo.disabled = !view.canUndo && !saving.size;
    parts.export.disabled = exporting || !view.pictures;
    if (this.enlarged) {
      this.enlarged = [...grid.tiles, ...listing.tiles].find(({ id }) => id === this.enlarged.id) ?? this.enlarged;
      paintEnlargement(parts, this.enlarged);
    }
  }

  // The position of the first picture after this one that has no answer, or -1.
  nextOpen(after) {
    const { saving } = this;
    const open = this.grid.tiles.flatMap(({ id, answer }, position) => (answer || saving.has(id) ? [] : [position]));
    return open.find((position) => position > after) ?? open[0] ?? -1;
  }

  focus() {
    this.root.focus({ preventScroll: true });
  }

  // The keys act on the tile that has the focus, and otherwise on the grid.
  followFocus() {
    const node = document.activeElement.closest(".rf-tile");
    const tiles = [this.grid, this.listing].find(({ element }) => element.contains(node));
    if (!this.enlarged) this.active = tiles ?? this.grid;
    if (tiles) tiles.cursor = tiles.ids.indexOf(node.dataset.id);
    this.paint();
  }

  focusCursor(scroll) {
    const node = this.active.element.children[this.active.cursor];
    if (!this.enlarged && !document.activeElement.matches(`${TEXT_BOXES}, dialog *`)) {
      (node ?? this.root).focus({ preventScroll: true });
    }
    if (scroll) node?.scrollIntoView({ block: "nearest" });
    this.paint();
  }

  move(step) {
    const tiles = this.active;
    const target = tiles.cursor < 0 ? (step < 0 ? tiles.ids.length - 1 : 0) : tiles.cursor + step;
    if (tiles.tiles[target]) tiles.cursor = target;
    if (this.enlarged) this.enlarge(tiles.tiles[tiles.cursor]);
    this.focusCursor(true);
  }

  useCursor(name) {
    const tiles = this.active;
    const tile = tiles.tiles[tiles.cursor];
    if (!tile) return this.isRefused(!tiles.locked) || this.notices.hint("Enter shows the next pictures.");
    if (this.use(tiles, tile, name) && name !== "enlarge") this.moveOn();
    this.byKeys = true;
  }

  moveOn() {
    if (this.active === this.grid) this.grid.cursor = this.nextOpen(this.grid.cursor);
    this.focusCursor(true);
  }

  // Gives a picture an answer, or enlarges it. Returns whether it could.
  use(tiles, tile, name, point) {
    if (this.isRefused(tiles.isSeen(tile))) return false;
    tiles.cursor = tiles.ids.indexOf(tile.id);
    this.byKeys = false;
    if (name !== "enlarge") return this.change({ do: "answer", picture: tile.id, answer: name, point });
    this.active = tiles;
    this.enlarge(tile);
    return true;
  }

  answerRest(answer) {
    if (this.grid.tiles.length && !this.isRefused(this.grid.ready)) {
      this.change({ do: "rest", grid: this.grid.ids, answer });
    }
  }

  enlarge(tile) {
    const { parts } = this;
    this.enlarged = tile;
    parts.large.src = this.link.urls.get(tile.id) || "";
    if (!parts.dialog.open) parts.dialog.showModal();
    parts.dialog.focus();
    this.notices.raise();
    if (!this.link.lost) this.link.send({ do: "enlarge", picture: tile.id });
    this.paint();
  }

  closeEnlargement(answer) {
    const { active, enlarged } = this;
    if (answer && !this.change({ do: "answer", picture: enlarged.id, answer })) return;
    this.enlarged = null;
    this.parts.dialog.close();
    this.active = active;
    if (answer) this.moveOn();
    else this.focusCursor(false);
  }

  close() {
    clearInterval(this.timer);
    this.listeners.abort();
    this.link.close();
  }
}
