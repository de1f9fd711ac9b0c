// A grid of pictures with their answer buttons. File names only ever go into text nodes and attributes.

// A press that comes sooner than this after a change was aimed at what was there before.
const SETTLE_MS = 300;

const ICONS = {
  relevant: "M3 8.5l3.2 3.2L13 4.8",
  irrelevant: "M4 4l8 8M12 4l-8 8",
  skip: "M3.5 4l4 4-4 4M8.5 4l4 4-4 4",
  enlarge: "M9.5 3H13v3.5M6.5 13H3V9.5M13 3L9.2 6.8M3 13l3.8-3.8",
};
const TITLES = { relevant: "Relevant", irrelevant: "Not relevant", skip: "Skip", enlarge: "Enlarge" };
const icon = (name) => `<svg viewBox="0 0 16 16" aria-hidden="true"><path d="${ICONS[name]}"/></svg>`;
const tool = (name) =>
  `<button data-tool="${name}" tabindex="-1" title="${TITLES[name]}" aria-label="${TITLES[name]}">${icon(name)}</button>`;

const TILE = `
  <img draggable="false" title="">
  <span class="rf-chance"></span>
  <span class="rf-mark">${["relevant", "irrelevant", "skip"].map(icon).join("")}</span>
  <svg class="rf-overlay" aria-hidden="true"></svg>
  <div class="rf-tools">${Object.keys(ICONS).map(tool).join("")}</div>`;

class Tiles {
  // `onTool(tiles, tile, name, point)` is called for a button, or for a click on a picture with the answer it turns to.
  constructor(element, urls, onTool) {
    Object.assign(this, { element, urls, tiles: [], cursor: -1, locked: false, takesPoints: false });
    this.movedAt = new Map(); // id -> when the picture took the place of another
    this.tickedAt = new Map(); // id -> when another window's tick arrived
    element.addEventListener("click", (event) => {
      const node = event.target.closest(".rf-tile");
      if (!node || event.detail > 1) return;
      const tile = this.tiles.find(({ id }) => id === node.dataset.id);
      const seenRelevant = (node.dataset.saving || tile.answer) === "relevant" && !isRecent(this.tickedAt.get(tile.id));
      const button = event.target.closest("[data-tool]")?.dataset.tool;
      if (button) return onTool(this, tile, button);
      const point = this.takesPoints ? pointAt(node.firstElementChild, event) : null;
      // A click elsewhere in a relevant picture moves its point. One on the point takes the answer back.
      const moves = point && !isOnPoint(node.firstElementChild, event, node.clicked ?? tile.point);
      if (this.takesPoints && !point && seenRelevant) return; // It just missed the picture's edge.
      node.clicked = point;
      if (seenRelevant && !moves) onTool(this, tile, "irrelevant");
      else onTool(this, tile, "relevant", point);
    });
  }

  get ids() {
    return this.tiles.map(({ id }) => id);
  }

  get columns() {
    return getComputedStyle(this.element).gridTemplateColumns.split(" ").length;
  }

  // Whether the user can have seen this picture where it is now.
  isSeen({ id }) {
    return !this.locked && typeof this.urls.get(id) === "string" && !isRecent(this.movedAt.get(id));
  }

  get ready() {
    return this.tiles.every((tile) => this.isSeen(tile));
  }

  // Returns whether the pictures changed. `own` are the ids whose answers this window has just changed.
  set(tiles, own) {
    const [before, now] = [this.tiles, performance.now()];
    for (const [position, { id, answer }] of tiles.entries()) {
      const old = before[position];
      if (old && old.id !== id) this.movedAt.set(id, now);
      else if (old && old.answer !== answer && !own.includes(id)) this.tickedAt.set(id, now);
    }
    const changed = tiles.map(({ id }) => id).join() !== this.ids.join();
    this.tiles = tiles;
    if (changed) {
      const nodes = new Map([...this.element.children].map((node) => [node.dataset.id, node]));
      this.element.replaceChildren(...tiles.map(({ id }) => nodes.get(id) ?? this.create(id)));
      this.cursor = Math.min(this.cursor, tiles.length - 1);
    }
    return changed;
  }

  create(id) {
    const node = Object.assign(document.createElement("div"), { className: "rf-tile", innerHTML: TILE });
    node.dataset.id = id;
    node.firstElementChild.addEventListener("load", () => node.repaint?.());
    return node;
  }

  // `saving` maps ids to answers that are on their way. Only an answer that is on disk gets its mark.
  paint({ saving, cutoff, showCursor }) {
    this.element.classList.toggle("rf-locked", !this.ready);
    this.tiles.forEach((tile, position) => {
      const node = this.element.children[position];
      const [image, chance] = node.children;
      const url = this.urls.get(tile.id);
      if (url && !image.src) image.src = url;
      image.title = captionOf(tile);
      image.alt = url === "" ? `${tile.name} cannot be read` : url ? tile.name : "";
      const open = tile.probability !== null && (!tile.answer || tile.answer === "skip");
      setText(chance, tile.outside ? "not in folder" : open ? `${Math.floor(100 * tile.probability)}%` : "");
      Object.assign(node.dataset, { answer: tile.answer ?? "", saving: saving.get(tile.id) ?? "" });
      if (!saving.has(tile.id)) node.clicked = null;
      node.repaint = () => paintOverlay(node.querySelector(".rf-overlay"), image, tile);
      node.repaint();
      node.tabIndex = position === Math.max(this.cursor, 0) ? 0 : -1; // One stop of the Tab key for all.
      node.classList.toggle("rf-predicted", open && tile.probability >= cutoff);
      node.classList.toggle("rf-cursor", showCursor && position === this.cursor);
      for (const button of node.querySelectorAll("[data-tool]:not([data-tool=enlarge])")) {
        button.setAttribute("aria-pressed", button.dataset.tool === tile.answer);
      }
    });
  }
}

const isRecent = (time) => performance.now() - time < SETTLE_MS;
const captionOf = ({ name, files }) => (files > 1 ? `${name} (${files} identical files)` : name);
