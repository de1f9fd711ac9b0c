// Messages at the bottom of the screen. They float, so that they are always seen and never move a picture.

const HINT_MS = 2500;

class Notices {
  constructor(parts) {
    Object.assign(this, { parts, inView: true, lines: { status: [], error: [], message: [], hint: [] } });
    parts.dismiss.addEventListener("click", () => this.clear());
  }

  add(kind, text) {
    if (text && !this.lines[kind].includes(text)) this.set(kind, ...this.lines[kind], text);
  }

  set(kind, ...texts) {
    this.lines[kind] = texts.filter(Boolean);
    this.paint();
  }

  // Says for a moment why a click or key did nothing.
  hint(text) {
    this.set("hint", text);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.set("hint"), HINT_MS);
  }

  clear() {
    for (const kind of ["error", "message", "hint"]) this.set(kind);
  }

  paint() {
    const { parts, lines } = this;
    for (const kind in lines) setText(parts[kind], lines[kind].join("\n"));
    parts.dismiss.hidden = !lines.error.length && !lines.message.length;
    const wanted = this.inView && Object.values(lines).some((texts) => texts.length);
    if (parts.notices.isConnected) parts.notices.togglePopover(wanted);
  }

  // A dialog that opens later would otherwise lie on top.
  raise() {
    this.parts.notices.togglePopover(false);
    this.paint();
  }
}
