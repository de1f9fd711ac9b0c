// Starts the page of `repro find`, and connects again whenever its server returns.

const RETRY_MS = 400;
const SERVER_LOST =
  "The server does not answer, so nothing is being saved. Every ticked answer is safe. " +
  "If you have ended repro find, start it again as before, and this page goes on.";

const token = new URLSearchParams(location.search).get("token");
let socket;
const link = new Link((request) => socket?.readyState === WebSocket.OPEN && socket.send(JSON.stringify(request)));
const page = new SearchPage(document.body.appendChild(document.createElement("main")), document, link, SERVER_LOST);

// The address names the search, so that a reload stays on it. The tab keeps its id, so that undo knows its steps.
page.onView = ({ bookmark, name, window }) => {
  const hash = `#${bookmark.filter(Boolean).join("-")}`;
  if (location.hash !== hash) history.replaceState(null, "", hash);
  sessionStorage.setItem("window", window);
  document.title = `${name} · Find pictures`;
};

async function isOurServer() {
  const bytes = (text) => new TextEncoder().encode(text);
  const challenge = crypto.randomUUID();
  const key = await crypto.subtle.importKey("raw", bytes(token), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const expected = new Uint8Array(await crypto.subtle.sign("HMAC", key, bytes(challenge)));
  const reply = await fetch(`/proof?challenge=${challenge}`, { signal: AbortSignal.timeout(3000) });
  return (await reply.text()) === [...expected].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function reconnect() {
  if (await isOurServer().catch(() => false)) connect();
  else setTimeout(reconnect, RETRY_MS);
}

function connect() {
  socket = new WebSocket(`ws://${location.host}/socket?token=${token}`);
  socket.onmessage = (event) => link.receive(JSON.parse(event.data));
  socket.onopen = () => {
    const bookmark = location.hash.slice(1).split("-").filter(Boolean);
    link.send({ do: "refresh", bookmark, window: sessionStorage.getItem("window"), grid: page.grid.ids });
  };
  socket.onclose = () => {
    if (link.pending((request) => request.turn >= 0).length) {
      page.notices.add("error", "The server ended before it confirmed your last action.");
    }
    link.broken();
    setTimeout(reconnect, RETRY_MS);
  };
}

connect();
page.focus();
