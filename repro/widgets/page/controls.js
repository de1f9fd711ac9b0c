// What the page's buttons, menus and boxes do.

const UPLOAD_PART = 4e6;
const LARGEST_EXAMPLE = 200e6;

// `surface` is where keys, clicks and dropped files count: the widget, or the whole document.
function listen(page, surface) {
  const { parts, root } = page;
  const on = (element, type, act) => element.addEventListener(type, act);
  const onClick = (element, act) => on(element, "click", (event) => event.detail > 1 || act(event));
  const onSubmit = (form, act) => on(form, "submit", (event) => (event.preventDefault(), act(), page.focus()));
  const onChoice = (control, request) => on(control, "change", () => page.change(request()) || page.paintFrame());
  const configure = (settings) => ({ do: "configure", settings });
  const list = (listing) => page.change({ do: "list", listing });

  on(surface, "keydown", (event) => onKey(page, event) && (event.preventDefault(), event.stopPropagation()));
  on(surface, "dragover", (event) => event.preventDefault());
  on(surface, "drop", (event) => (event.preventDefault(), addExamples(page, [...event.dataTransfer.files])));
  // After the mouse has worked a control, Enter should mean "next", not work that control again.
  let byMouse = false;
  const giveKeysBack = () => {
    const keeps = document.activeElement.matches(`${TEXT_BOXES}, select, dialog, dialog *, .rf-tile`);
    if (byMouse && !keeps) page.focus();
  };
  on(surface, "pointerdown", () => (byMouse = true));
  on(surface, "keydown", () => (byMouse = false));
  on(surface, "click", giveKeysBack);
  on(root, "change", (event) => event.target.matches("select") && page.focus());
  for (const type of ["focusin", "focusout"]) on(root, type, () => queueMicrotask(() => page.followFocus()));

  onClick(parts.restIrrelevant, () => page.answerRest("irrelevant"));
  onClick(parts.restRelevant, () => page.answerRest("relevant"));
  onClick(parts.restSkip, () => page.answerRest("skip"));
  on(parts.undo, "click", () => page.change({ do: "undo" }));
  onClick(parts.dialog, (event) => {
    const point = event.target === parts.large && page.view.takesPoints && pointAt(parts.large, event);
    if (point) page.change({ do: "answer", picture: page.enlarged.id, answer: "relevant", point });
    else page.closeEnlargement(event.target.dataset.answer);
  });
  on(parts.large, "load", () => page.paint());
  onClick(parts.check, () => page.change({ do: page.view.outlook.checking ? "uncheck" : "plan" }));
  on(parts.dialog, "close", () => parts.dialog.open || (page.enlarged = null));
  onClick(parts.example, () => parts.file.click());
  on(parts.file, "change", () => (addExamples(page, [...parts.file.files]), (parts.file.value = ""), page.focus()));
  onSubmit(parts.wording, () => page.change({ do: "words", words: parts.words.value }));

  onChoice(parts.searches, () => ({ do: "open", key: parts.searches.value }));
  for (const action of ["new", "rename", "delete"]) onClick(parts[action], () => page.view && askAbout(page, action));
  onClick(parts.cancel, () => (parts.asking.close(), page.focus()));
  onSubmit(parts.naming, () => {
    parts.asking.close();
    page.change({ ...JSON.parse(parts.naming.dataset.request), name: parts.name.value });
  });
  onChoice(parts.goal, () => configure({ goal: parts.goal.value }));
  onChoice(parts.size, () => configure({ grid: Number(parts.size.value) }));
  onChoice(parts.sampler, () => ({ do: "sampler", sampler: parts.sampler.value }));

  for (const tab of parts.tabs.children) on(tab, "click", () => list({ tab: tab.dataset.tab, page: 0 }));
  on(parts.previous, "click", () => list({ page: page.view.listing.page - 1 }));
  on(parts.next, "click", () => list({ page: page.view.listing.page + 1 }));
  on(parts.filter, "input", () => list({ filter: parts.filter.value, page: 0 }));
  on(parts.cutoff, "input", () => page.paint());
  onChoice(parts.cutoff, () => configure({ cutoff: parts.cutoff.value / 100 }));
  on(parts.export, "click", (event) => event.detail > 1 && event.preventDefault());
  onSubmit(parts.exporting, () =>
    page.change({ do: "export", destination: parts.destination.value, copies: parts.copies.checked }),
  );
}

function askAbout({ parts, view }, action) {
  const answers = plural(Object.values(view.counts).reduce((sum, count) => sum + count), "answer");
  const [prompt, confirm] = {
    new: ["What are you looking for?", "Create"],
    rename: [`A new name for “${view.name}”:`, "Rename"],
    delete: [`Delete “${view.name}” and its ${answers} for good? Your photos are not touched.`, "Delete"],
  }[action];
  ask({ parts, view }, action, prompt, confirm, { new: "", rename: view.name }[action]);
}

function askAboutCheck(page, { cost, bound }) {
  const prompt =
    `A spot check asks you about ${plural(cost, "random picture")}. If none of them turns out to be missed or wrongly predicted, it shows ` +
    `with 95% confidence that at least ${Math.floor(100 * bound + 1e-9)}% of the relevant pictures have been found. ` +
    "Each one that does lowers that figure.";
  const again = page.view.outlook.checked ? " It replaces your earlier check, and a repeat has less than 95% confidence." : "";
  ask(page, "check", prompt + again, "Start");
}

// With a `name`, the question has a box that starts with it.
function ask({ parts, view }, action, prompt, confirm, name) {
  setText(parts.prompt, prompt);
  setText(parts.confirm, confirm);
  parts.naming.dataset.request = JSON.stringify({ do: action, turn: view.turn });
  parts.name.value = name ?? "";
  parts.name.hidden = parts.name.disabled = name === undefined;
  parts.asking.showModal();
  if (name === undefined) parts.cancel.focus();
  else parts.name.select();
}

// The parts of two files must not mix, so each drop waits for the one before.
function addExamples(page, files) {
  if (!files.length || page.isRefused()) return;
  const { turn } = page.view;
  const send = (request) => page.link.lost || page.link.send({ ...request, turn });
  page.notices.clear();
  for (const file of files) {
    page.uploads = Promise.resolve(page.uploads)
      .then(async () => {
        if (file.size > LARGEST_EXAMPLE) throw new Error(`an example may have at most ${LARGEST_EXAMPLE / 1e6} MB`);
        // In parts, since servers drop the connection on a message of over 10 MB.
        for (let start = 0; start === 0 || start < file.size; start += UPLOAD_PART) {
          send({ do: "upload", start, content: await base64(file.slice(start, start + UPLOAD_PART)) });
        }
        send({ do: "example", name: file.name });
        page.paint();
      })
      .catch((error) => page.notices.add("error", `${file.name}: ${error.message}`));
  }
}

function base64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error("it cannot be read"));
    reader.readAsDataURL(blob);
  });
}
