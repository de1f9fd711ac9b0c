// Starts the page as a notebook widget.

const WATCH_MS = 5000;
const KERNEL_LOST = "The kernel does not answer, so nothing is being saved. If it was restarted, run the cells again.";

function render({ model, el }) {
  const root = el.appendChild(document.createElement("div"));
  root.dataset.lmSuppressShortcuts = "true"; // Or JupyterLab takes Y, S and A for its own commands.
  const post = (request) => {
    try {
      model.send(request);
    } catch {
      link.broken();
    }
  };
  const link = new Link(post);
  const page = new SearchPage(root, root, link, KERNEL_LOST);
  const receive = (reply) => link.receive(reply);
  model.on("msg:custom", receive);

  // The kernel beats only for a while after each message. Notices float over the notebook only while we are in view.
  const watch = () => page.notices.inView && !document.hidden && post({ do: "watch" });
  const timer = setInterval(watch, WATCH_MS);
  document.addEventListener("visibilitychange", watch, page.listeners);
  const observer = new IntersectionObserver((entries) => {
    page.notices.inView = entries.at(-1).isIntersecting;
    watch();
    page.notices.paint();
  });
  observer.observe(root);
  link.send({ do: "refresh" });
  return () => {
    post({ do: "leave" });
    clearInterval(timer);
    observer.disconnect();
    model.off("msg:custom", receive);
    page.close();
  };
}

export default { render };
