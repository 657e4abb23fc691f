// The words and numbers beside the map. All that comes from the graph is set as text.

const QUIETEST_DB = -90;
const find = selector => document.querySelector(selector);
const fixed = (value, digits) => value.toFixed(digits).replace("-", "−");
const share = level => `${100 * Math.min(Math.max(1 - level / QUIETEST_DB, 0), 1)}%`;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function status(section, { state, reason }) {
  const badge = section.querySelector(".state");
  badge.textContent = badge.dataset.state = state;
  section.querySelector(".reason").textContent = reason;
}

// By the name of a part, which is also its element's id.
const SHOW = {
  task(section, part) {
    status(section, part);
    section.querySelector(".name").textContent = part.task && part.state !== "idle" ? `Task: ${part.task}` : "Task";
  },
  status,
  list(table, rows) {
    table.tBodies[0].replaceChildren(...rows.map(row => element("tr", row.main ? "main" : "",
      element("td", row.style, row.id),
      ...[
        row.state,
        row.place_m.map(value => fixed(value, 2)).join(", "),
        fixed(row.within_m, 2),
        fixed(row.level_db, 0),
      ].map(text => element("td", "", text)))));
  },
  counts(section, counts) {
    section.querySelector("p").textContent = Object.entries(counts).map(([label, count]) => `${count} ${label}`).join(", ");
  },
  levels(section, { level_db, floor_db }) {
    const floor = floor_db === null ? "" : `, noise floor ${fixed(floor_db, 0)} dB`;
    section.querySelector("span").textContent = `${fixed(level_db, 0)} dB${floor}`;
    section.querySelector(".level").style.width = share(level_db);
    section.querySelector(".floor").style.width = share(floor_db ?? QUIETEST_DB);
  },
  health(section, rows) {
    section.querySelector("ul").replaceChildren(...rows.map(row =>
      element("li", row.severity, element("b", "", row.name), " ", row.text)));
  },
};

export function showPanel(parts, changes) {
  for (const [name, show] of Object.entries(SHOW)) {
    const section = find(`#${name}`), part = parts[name];
    section.hidden = !part || part.length === 0;
    if (part && name in changes) show(section, part);
  }
  for (const item of find("#key").children) item.hidden = !item.dataset.for.split(" ").some(name => parts[name]);
  const { namespace, frame, read_only, quiet = true, orders = [] } = parts.graph ?? {};
  find("aside").classList.toggle("old", quiet);
  for (const button of find("#orders").children) button.hidden = !orders.includes(button.dataset.order);
  find("#orders").hidden = !orders.length;
  find("#hint").hidden = !orders.includes("place");
  find("#where").textContent = [namespace && `Namespace ${namespace}`, frame && `frame ${frame}`, read_only && "read-only"].filter(Boolean).join(", ");
}
