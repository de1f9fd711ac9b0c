// The page's line to its session: requests and their replies, whether the other end lives, and thumbnails.

const THUMBNAILS_KEPT = 600;
const TICK_MS = 100;
// The session beats every 150 ms. Ticks are counted instead of time, so that a stall of the page is no silence.
const SILENT_TICKS = 7;

class Link {
  // `post(request)` hands a request to the transport, which in turn calls `receive` and `broken`.
  constructor(post) {
    Object.assign(this, { post, count: 0, silence: 0, isBroken: false, held: null, onReply: null, onChange: null });
    this.name = Math.random().toString(36).slice(2);
    this.waiting = new Map(); // name -> request
    this.urls = new Map(); // id -> data URL, null while it is awaited, or "" if there is none
    this.timer = setInterval(() => ++this.silence === SILENT_TICKS && this.onChange(), TICK_MS);
  }

  get lost() {
    return this.isBroken || this.silence >= SILENT_TICKS;
  }

  send(request) {
    const from = `${this.name}-${this.count++}`;
    this.waiting.set(from, { ...request, content: null, since: performance.now() });
    this.post({ ...request, from });
  }

  receive(reply) {
    const wasLost = this.lost;
    this.silence = 0;
    if (reply.beat) return wasLost && this.onChange();
    if (this.held) return this.held.push(reply);
    this.isBroken = false;
    const request = this.waiting.get(reply.to); // None if another view of the same widget asked.
    this.waiting.delete(reply.to);
    for (const id of request?.pictures ?? []) this.urls.set(id, dataUrl(reply.pictures?.[id]));
    this.onReply(reply, request);
  }

  // Replies wait from `hold` until `release`.
  hold() {
    this.held ??= [];
  }

  release() {
    const replies = this.held ?? [];
    this.held = null;
    for (const reply of replies) this.receive(reply);
  }

  // The connection has ended, so no request that is still open will get a reply.
  broken() {
    this.release();
    this.isBroken = true;
    this.waiting.clear();
    for (const [id, url] of this.urls) if (!url) this.urls.delete(id);
    this.onChange();
  }

  pending(test = () => true) {
    return [...this.waiting.values()].filter(test);
  }

  // Asks for the thumbnails of each list in turn, and forgets old ones that are in neither.
  wantThumbnails(...lists) {
    for (const ids of lists) {
      const missing = ids.filter((id) => !this.urls.has(id));
      for (const id of missing) this.urls.set(id, null);
      if (missing.length) this.send({ do: "thumbnails", pictures: missing });
    }
    for (const id of this.urls.keys()) {
      if (this.urls.size > THUMBNAILS_KEPT && !lists.flat().includes(id)) this.urls.delete(id);
    }
  }

  close() {
    clearInterval(this.timer);
  }
}

const dataUrl = (jpeg) => (jpeg ? `data:image/jpeg;base64,${jpeg}` : "");
