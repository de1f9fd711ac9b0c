// The page's line to the kernel: requests and their replies, and the thumbnails that have arrived.

const THUMBNAILS_KEPT = 600;

class Link {
  constructor(model, onReply, onPictures) {
    this.model = model;
    this.name = Math.random().toString(36).slice(2);
    this.count = 0;
    this.waiting = new Map(); // token -> request
    this.urls = new Map(); // id -> object URL, null while it is awaited, or "" if there is none
    this.listener = (reply, buffers) => {
      const request = this.waiting.get(reply.to);
      this.waiting.delete(reply.to);
      if (request?.do === "thumbnails" || request?.do === "enlarge") {
        const blobs = (reply.pictures ?? []).map((id, i) => [id, new Blob([buffers[i]], { type: "image/jpeg" })]);
        const urls = new Map(blobs.map(([id, blob]) => [id, URL.createObjectURL(blob)]));
        for (const id of request.pictures ?? []) this.urls.set(id, urls.get(id) ?? "");
        onPictures(request, urls, reply.error);
      } else if (!reply.pictures) {
        onReply(reply, request); // No request: another view of the same widget asked.
      }
    };
    model.on("msg:custom", this.listener);
  }

  send(request, buffers = []) {
    const from = `${this.name}-${this.count++}`;
    this.waiting.set(from, { ...request, since: performance.now() });
    this.model.send({ ...request, from }, undefined, buffers);
  }

  pending(test = () => true) {
    return [...this.waiting.values()].filter(test);
  }

  fetchThumbnails(ids) {
    const missing = [...new Set(ids)].filter((id) => !this.urls.has(id));
    for (const id of missing) this.urls.set(id, null);
    if (missing.length) this.send({ do: "thumbnails", pictures: missing });
  }

  forgetThumbnailsExcept(ids) {
    for (const [id, url] of this.urls) {
      if (this.urls.size <= THUMBNAILS_KEPT) break;
      if (!ids.includes(id) && this.urls.delete(id) && url) URL.revokeObjectURL(url);
    }
  }

  close() {
    this.model.off("msg:custom", this.listener);
    for (const url of this.urls.values()) if (url) URL.revokeObjectURL(url);
  }
}
