// The fixed parts of the page. `data-part` names an element for the other scripts.

const LAYOUT = `
<header>
  <div class="rf-title">
    <div class="rf-row">
      <select data-part="searches" aria-label="Saved search"></select>
      <button data-part="new">New search</button>
      <button data-part="rename">Rename</button>
      <button data-part="delete">Delete</button>
    </div>
  </div>
  <div class="rf-row rf-settings">
    <label>Goal <select data-part="goal"></select></label>
    <label>Sampler <select data-part="sampler"></select></label>
    <label>Show <select data-part="size"></select></label>
  </div>
</header>

<div class="rf-about rf-quiet">
  <div data-part="about" class="rf-line">Opening the search. In a large folder that can take a while…</div>
  <div data-part="indexing" class="rf-line" hidden>
    <progress data-part="progress"></progress> <span data-part="progressText"></span>
  </div>
</div>

<div class="rf-panes">
  <section class="rf-ask">
    <div class="rf-row rf-head">
      <h3 data-part="question"></h3>
      <button data-part="example" title="Choose a picture, or drop one here">Add an example…</button>
      <input data-part="file" type="file" multiple hidden>
    </div>
    <form data-part="wording" class="rf-row" hidden>
      <input data-part="words" type="search" placeholder="Describe it in a few words" aria-label="Words">
      <button>Search</button>
    </form>
    <div data-part="grid" class="rf-grid"></div>
    <div class="rf-row">
      <button data-part="restIrrelevant" class="rf-primary" title="Enter"></button>
      <button data-part="restRelevant" title="A">The rest are relevant</button>
      <button data-part="restSkip" title="K">Skip the rest</button>
      <button data-part="undo" class="rf-right" title="U">Undo</button>
    </div>
    <div data-part="cue" class="rf-banner" role="status" hidden></div>
    <div class="rf-row">
      <span data-part="checked" class="rf-quiet rf-checked" hidden></span>
      <button data-part="check" title="Measure how much has been found, on a random sample" hidden></button>
    </div>
    <div class="rf-quiet rf-keys">
      <span><kbd>Y</kbd> relevant</span> <span><kbd>N</kbd> not relevant</span> <span><kbd>S</kbd> skip</span>
      <span><kbd>←</kbd><kbd>→</kbd> move</span> <span><kbd>Space</kbd> enlarge</span>
      <span><kbd>Enter</kbd> next</span> <span><kbd>U</kbd> undo</span> <span><kbd>E</kbd> export</span>
    </div>
  </section>

  <section class="rf-results">
    <div data-part="tabs" class="rf-tabs rf-head" role="tablist">
      <button role="tab" data-tab="ranking">Ranking</button>
      <button role="tab" data-tab="confirmed">Confirmed <span data-part="confirmed"></span></button>
      <button role="tab" data-tab="answered">Answers <span data-part="answered"></span></button>
      <button role="tab" data-tab="doubtful">Check <span data-part="doubtful"></span></button>
      <button role="tab" data-tab="files">Browse</button>
    </div>
    <input data-part="filter" type="search" placeholder="Part of a file or folder name" aria-label="Filter" hidden>
    <div data-part="advice" class="rf-quiet" hidden>
      These answers are the least like your others. Many will be right. Look again, and press ✓ or ✗ to confirm or change each.
    </div>
    <div data-part="listing" class="rf-grid"></div>
    <div data-part="empty" class="rf-empty rf-quiet" hidden></div>
    <div class="rf-row">
      <label class="rf-cutoff">Cut-off
        <input data-part="cutoff" type="range" min="1" max="99"><output data-part="percent"></output>
      </label>
      <button data-part="previous" aria-label="Previous page">‹</button>
      <span data-part="page" class="rf-quiet"></span>
      <button data-part="next" aria-label="Next page">›</button>
    </div>
    <div data-part="outlook"></div>
    <form data-part="exporting" class="rf-row">
      <input data-part="destination" value="~/cbir-repro-exports" aria-label="Export to this folder">
      <label><input data-part="copies" type="checkbox" checked> with copies</label>
      <button data-part="export">Export</button>
    </form>
  </section>
</div>

<details data-part="notes" class="rf-quiet" hidden><summary></summary><pre></pre></details>

<div data-part="notices" class="rf-notices" popover="manual">
  <div data-part="status" class="rf-banner rf-error" role="alert" hidden></div>
  <div data-part="error" class="rf-banner rf-error" role="alert" hidden></div>
  <div data-part="message" class="rf-banner rf-good" role="status" hidden></div>
  <div data-part="hint" class="rf-banner" role="status" hidden></div>
  <button data-part="dismiss">Dismiss</button>
</div>

<dialog data-part="asking" class="rf-asking">
  <form data-part="naming">
    <p data-part="prompt"></p>
    <div class="rf-row">
      <input data-part="name" aria-label="Name of the search" required>
      <button data-part="confirm" class="rf-right"></button>
      <button data-part="cancel" type="button">Cancel</button>
    </div>
  </form>
</dialog>

<dialog data-part="dialog" tabindex="-1">
  <div class="rf-large"><img data-part="large" alt=""><svg data-part="overlay" class="rf-overlay" aria-hidden="true"></svg></div>
  <div class="rf-row">
    <span data-part="caption" class="rf-line"></span>
    <strong data-part="verdict" class="rf-right"></strong>
    <button data-answer="relevant">Relevant</button>
    <button data-answer="irrelevant">Not relevant</button>
    <button data-answer="skip">Skip</button>
    <button>Close</button>
  </div>
</dialog>`;

const EMPTY_TABS = {
  ranking: "The ranking appears when one picture is marked relevant.",
  confirmed: "The pictures that you mark relevant gather here.",
  answered: "No answers yet.",
  doubtful: "None of your answers contradicts the others.",
  files: "No file has that in its name.",
};

const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function setText(element, text) {
  if (element.textContent !== (text ?? "")) element.textContent = text ?? "";
  element.hidden = !text;
}

// Leaves a menu alone unless its entries changed, so that an update does not close it.
function setOptions(select, entries, chosen) {
  if (select.dataset.entries !== JSON.stringify(entries)) {
    select.dataset.entries = JSON.stringify(entries);
    select.replaceChildren(...entries.map(([value, text]) => new Option(text, value)));
  }
  if (select.value !== String(chosen)) select.value = chosen;
}

// Everything but the tiles, from the session's view.
function paintFrame(parts, view) {
  const { settings, listing, outlook, indexing, counts } = view;
  const same = (names) => names.map((name) => [name, name]);
  const sizes = [...new Set([1, 12, 24, 48, settings.grid])];
  setOptions(parts.searches, view.searches, view.bookmark[0]);
  setOptions(parts.goal, same(Object.keys(view.goals)), settings.goal);
  setOptions(parts.sampler, same(view.samplers), settings.sampler);
  setOptions(parts.size, sizes.map((size) => [size, size === 1 ? "one by one" : `${size} at once`]), settings.grid);
  parts.goal.title = view.goals[settings.goal];
  const state = view.isSaved ? "" : "A new search · ";
  setText(parts.about, `${state}${plural(view.pictures, "picture")} · ${view.features} features · ${view.folder}`);

  parts.indexing.hidden = !indexing;
  parts.about.hidden = Boolean(indexing);
  if (indexing) {
    if (indexing.done) parts.progress.value = indexing.done / indexing.total;
    const left = indexing.left ? `, about ${indexing.left} to go` : "";
    const done = `${indexing.done.toLocaleString("en")} of ${plural(indexing.total, "file")}`;
    setText(parts.progressText, `Indexing: ${done}${left}.${view.grid.length ? " You can start now." : ""}`);
  }

  const opening = view.takesPoints ? "Click on the thing that you are looking for" : "Click a picture of what you are looking for";
  const question = `${settings.grid > 1 ? "Which are" : "Is this"} relevant?${view.takesPoints ? " Click on the thing itself." : ""}`;
  setText(parts.question, !view.pictures && !view.grid.length ? "Reading the first pictures…" : view.started ? question : opening);
  parts.wording.hidden = view.words === null;
  parts.grid.dataset.size = settings.grid === 1 ? "one" : settings.grid > 12 ? "many" : "few";
  setText(parts.cue, outlook?.cue?.text);
  parts.cue.classList.toggle("rf-good", Boolean(outlook?.cue?.stop));
  setText(parts.checked, outlook?.checked);
  setText(parts.check, outlook?.checking ? "Give up the spot check" : outlook?.canCheck ? "Spot check…" : "");

  for (const tab of parts.tabs.children) tab.setAttribute("aria-selected", tab.dataset.tab === listing.tab);
  setText(parts.confirmed, String(outlook?.confirmed ?? counts.relevant));
  setText(parts.answered, String(counts.relevant + counts.irrelevant + counts.skip));
  setText(parts.doubtful, outlook?.doubtful ? String(outlook.doubtful) : "");
  parts.advice.hidden = listing.tab !== "doubtful" || !listing.tiles.length;
  parts.filter.hidden = listing.tab !== "files";
  setText(parts.empty, listing.tiles.length ? "" : view.pictures ? EMPTY_TABS[listing.tab] : "This fills once the first pictures are indexed.");
  setText(parts.page, `${listing.page + 1} / ${listing.pages.toLocaleString("en")}`);
  parts.previous.disabled = listing.page === 0;
  parts.next.disabled = listing.page + 1 === listing.pages;
  setText(
    parts.outlook,
    view.started && outlook
      ? `${outlook.confirmed.toLocaleString("en")} confirmed and ${outlook.predicted.toLocaleString("en")} predicted.` +
          (outlook.predicted ? ` The model expects ${outlook.wrong} of the predicted ones to be wrong.` : "")
      : "",
  );

  parts.notes.hidden = !view.notes.length;
  setText(parts.notes.firstChild, `Left out: ${plural(view.notes.length, "note")}`);
  setText(parts.notes.lastChild, view.notes.join("\n"));
}

// The buttons under the grid, of which `open` pictures have no answer yet.
function paintRest(parts, open, count, ready) {
  const single = count === 1;
  const which = single ? "It is" : open === count ? "All are" : "The rest are";
  const none = which === "All are" ? "None is relevant" : `${which} not relevant`;
  setText(parts.restIrrelevant, open ? none : "Next");
  setText(parts.restRelevant, open ? `${which} relevant` : "");
  setText(parts.restSkip, open ? (single ? "Skip" : which === "All are" ? "Show others" : "Skip the rest") : "");
  for (const button of [parts.restIrrelevant, parts.restRelevant, parts.restSkip]) {
    button.classList.toggle("rf-waiting", !ready || !count);
  }
}

function paintEnlargement(parts, tile) {
  setText(parts.caption, captionOf(tile));
  paintOverlay(parts.overlay, parts.large, tile);
  setText(parts.verdict, tile.answer ? `Your answer: ${TITLES[tile.answer].toLowerCase()}` : "No answer yet");
  for (const button of parts.dialog.querySelectorAll("[data-answer]")) {
    button.setAttribute("aria-pressed", button.dataset.answer === tile.answer);
  }
}
