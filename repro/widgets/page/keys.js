// The keyboard. A key answers the picture under the cursor, which is on show whenever the page has the keys.

const ANSWER_KEYS = { y: "relevant", n: "irrelevant", s: "skip" };
const REST_KEYS = { enter: "irrelevant", a: "relevant", k: "skip" };
const TEXT_BOXES = "input:not([type=range], [type=checkbox])";

// Returns whether the key was ours.
function onKey(page, event) {
  const [key, { target }] = [event.key.toLowerCase(), event];
  if (event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return false;
  if (event.shiftKey && key === "enter") return false; // It runs a notebook's cell.
  // JupyterLab keeps Enter from submitting a form.
  if (key === "enter" && target.matches(TEXT_BOXES)) return event.repeat || target.form?.requestSubmit(), true;
  if (page.parts.asking.open) return false;
  if (target.matches(TEXT_BOXES)) return key === "escape" && (page.focus(), true);
  // A control that was reached with Tab keeps the keys that work it.
  if (target.matches("button, summary, select, input") && (key === "enter" || key === " ")) return false;
  if (target.matches("select, input") && key.startsWith("arrow")) return false;

  const tiles = page.active;
  const step = { arrowleft: -1, arrowright: 1, arrowup: -tiles.columns, arrowdown: tiles.columns }[key];
  const act = step ? () => page.move(step) : (page.enlarged ? inEnlargement : inPage)(page, key);
  if (!act) return false;
  if (step || !event.repeat) act(); // A key that is held down must not answer picture after picture.
  return true;
}

function inEnlargement(page, key) {
  if (key in ANSWER_KEYS) return () => page.closeEnlargement(ANSWER_KEYS[key]);
  if (key === " " || key === "escape") return () => page.closeEnlargement();
}

function inPage(page, key) {
  if (key in ANSWER_KEYS || key === " ") return () => page.useCursor(ANSWER_KEYS[key] ?? "enlarge");
  if (key in REST_KEYS) return () => page.answerRest(REST_KEYS[key]);
  if (key === "u") return () => page.change({ do: "undo" });
  if (key === "e") return () => page.parts.destination.focus();
  if (key === "escape") return () => (page.notices.clear(), page.focus());
}
