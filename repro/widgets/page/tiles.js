// A grid of pictures with their answer buttons. File names only ever go into text nodes and attributes.

// A click that lands sooner than this after the pictures moved was aimed at the old ones.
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
  `<button data-tool="${name}" title="${TITLES[name]}" aria-label="${TITLES[name]}">${icon(name)}</button>`;

const TILE = `
  <img draggable="false" title="">
  <span class="rf-chance"></span>
  <span class="rf-mark">${["relevant", "irrelevant", "skip"].map(icon).join("")}</span>
  <div class="rf-tools">${Object.keys(ICONS).map(tool).join("")}</div>`;

class Tiles {
  // `onTool(tile, name)` is called for a button, or for a click on the picture with the answer it toggles to.
  constructor(element, onTool) {
    Object.assign(this, { element, tiles: [], locked: false, settling: false });
    element.addEventListener("click", (event) => {
      const node = event.target.closest(".rf-tile");
      if (!node || event.detail > 1 || !this.ready) return;
      const toggled = node.dataset.answer === "relevant" ? "irrelevant" : "relevant";
      const tile = this.tiles.find(({ id }) => id === node.dataset.id);
      onTool(tile, event.target.closest("[data-tool]")?.dataset.tool ?? toggled);
    });
  }

  get ids() {
    return this.tiles.map(({ id }) => id);
  }

  get ready() {
    return !this.locked && !this.settling;
  }

  // Returns whether the pictures changed. `onSettled` is called when they take clicks again.
  set(tiles, onSettled) {
    const moved = tiles.map(({ id }) => id).join() !== this.ids.join();
    this.tiles = tiles;
    if (!moved) return false;
    const old = new Map([...this.element.children].map((node) => [node.dataset.id, node]));
    this.element.replaceChildren(...tiles.map(({ id }) => old.get(id) ?? this.create(id)));
    this.settling = old.size > 0;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => ((this.settling = false), onSettled()), SETTLE_MS);
    return true;
  }

  create(id) {
    const node = Object.assign(document.createElement("div"), { className: "rf-tile", innerHTML: TILE });
    node.dataset.id = id;
    return node;
  }

  paint({ urls, unsaved, cutoff, cursor }) {
    this.element.classList.toggle("rf-locked", !this.ready);
    this.tiles.forEach((tile, position) => {
      const node = this.element.children[position];
      const [image, chance] = node.children;
      const answer = unsaved.get(tile.id) ?? tile.answer ?? "";
      const url = urls.get(tile.id);
      if (url && image.src !== url) image.src = url;
      image.title = tile.name;
      image.alt = url === "" ? `${tile.name} cannot be read` : url ? tile.name : "";
      const open = tile.probability !== null && (answer === "" || answer === "skip");
      chance.textContent = tile.outside ? "not in folder" : open ? `${Math.floor(100 * tile.probability)}%` : "";
      node.dataset.answer = answer;
      node.classList.toggle("rf-predicted", open && tile.probability >= cutoff);
      node.classList.toggle("rf-cursor", position === cursor);
      for (const button of node.querySelectorAll("[data-tool]:not([data-tool=enlarge])")) {
        button.setAttribute("aria-pressed", button.dataset.tool === answer);
      }
    });
  }
}
