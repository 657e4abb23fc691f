// Asks the server for what has changed, shows it, and sends the user's orders.
import { prepare } from "./canvas.js";
import { TopView } from "./map.js";
import { showPanel } from "./panel.js";

const PERIOD_MS = 200;
const parts = {};
const buttons = [...document.querySelectorAll("#orders button")];
const banner = document.querySelector("#banner");
let socket, asking; // `asking` is the button that waits for a place on the map.

const send = order => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(order));
const view = new TopView(parts, choose, (id, x, y) => send({ kind: "place", id, x, y }));

function choose(x, y) {
  if (asking) send({ kind: asking.dataset.order, x, y });
  ask(null);
}

function ask(button) {
  asking?.setAttribute("aria-pressed", false);
  (asking = button)?.setAttribute("aria-pressed", true);
  document.querySelector("#map").classList.toggle("asking", Boolean(asking));
  announce();
}

// The banner has what matters most, since a phone shows little of the panel.
function announce() {
  const { quiet, notice, namespace } = parts.graph ?? {};
  const fault = parts.health?.find(row => row.severity === "error" || row.text.includes("not placed"));
  const text = socket.readyState !== WebSocket.OPEN ? "Not connected; this picture is old"
    : asking?.dataset.asks || notice || (quiet && `Nothing is published in ${namespace}`)
      || (fault && `${fault.name}: ${fault.text}`) || "";
  if (banner.textContent !== text) banner.textContent = text;
  banner.hidden = !text;
}

function connect() {
  const own = (socket = new WebSocket(new URL("socket", location.href).href.replace(/^http/, "ws")));
  // A hidden page gets no animation frames, so it stops asking and the graph can rest.
  const next = () => requestAnimationFrame(() => own.readyState === WebSocket.OPEN && own.send("next"));
  own.onopen = () => {
    Object.keys(parts).forEach(name => delete parts[name]);
    next();
  };
  own.onmessage = async ({ data }) => {
    setTimeout(next, PERIOD_MS);
    const changes = JSON.parse(data);
    await prepare(changes.map);
    Object.assign(parts, changes);
    showPanel(parts, changes);
    view.update();
    announce();
  };
  own.onclose = () => {
    delete parts.graph;
    showPanel(parts, {});
    ask(null);
    setTimeout(connect, 1000);
  };
}

for (const button of buttons) {
  button.onclick = () => {
    if (!button.dataset.asks) send({ kind: button.dataset.order });
    ask(button.dataset.asks && button !== asking ? button : null);
  };
}
addEventListener("keydown", ({ key }) => key === "Escape" && ask(null));
connect();
