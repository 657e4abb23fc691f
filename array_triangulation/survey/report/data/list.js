// The table of events: the page of rows that holds the chosen one. It is one stop for Tab.
"use strict";

const PAGE_ROWS = 10;

/** `room` is the screen that a column needs. */
function columnsOf(model) {
  const number = (key, title, places, room = "") => ({
    key,
    title,
    room,
    cell: event => [event[key] === null ? "" : fixed(event[key], places)],
  });
  const named = model.species.length > 0;
  return [
    number("event", "No.", 0, "medium"),
    {key: "clock_s", title: "Time", room: "", cell: event => [model.clock.moment(event.clock_s)]},
    {
      key: "species",
      title: named ? "Species" : "Label",
      room: "text",
      cell: event => [symbol(event.group, event.label), event.species ?? event.label],
    },
    ...(named ? [number("confidence", "Confidence", 2, "medium")] : []),
    number("sigma_m", "σ (m)", 2),
    number("score", "Score", 2),
    number("length_s", "Length (s)", 1, named ? "wide" : "medium"),
    ...(named ? [] : [number("x_m", "x (m)", 1, "wide"), number("y_m", "y (m)", 1, "wide")]),
  ];
}

function showList(model) {
  const table = byId("list");
  const columns = columnsOf(model);
  const body = element("tbody");
  const headings = columns.map(({key, title, room}) => {
    const button = element("button", {}, title);
    button.onclick = () => model.sortBy(key);
    return element("th", {class: room}, button);
  });
  table.append(element("thead", {}, element("tr", {}, ...headings)), body);

  function rowOf(event) {
    const cells = columns.map(({room, cell}) => element("td", {class: room}, ...cell(event)));
    const row = element("tr", {id: `event-${event.event}`, "aria-selected": event === model.chosen}, ...cells);
    row.onclick = () => model.choose(event, true);
    return row;
  }

  const firstRow = () => Math.max(model.place - (model.place % PAGE_ROWS), 0);

  function turn(pages) {
    const event = model.listed[firstRow() + pages * PAGE_ROWS];
    if (event) model.choose(event);
  }

  model.on("list", () => {
    const of = model.dot ? "at the chosen dot" : `of ${grouped(model.events.length)} shown`;
    byId("count").textContent = `${grouped(model.listed.length)} ${of}`;
    byId("leave-dot").hidden = !model.dot;
  });
  model.on("choose", () => {
    const first = firstRow();
    const events = model.listed.slice(first, first + PAGE_ROWS);
    body.replaceChildren(...events.map(rowOf));
    table.setAttribute("aria-activedescendant", model.chosen ? `event-${model.chosen.event}` : "");
    const way = model.order.sign > 0 ? "ascending" : "descending";
    columns.forEach(({key}, index) => headings[index].setAttribute("aria-sort", key === model.order.key ? way : "none"));
    byId("rows").textContent = events.length ? `Rows ${grouped(first + 1)} to ${grouped(first + events.length)}` : "";
    enable("page-back", first > 0);
    enable("page-on", first + PAGE_ROWS < model.listed.length);
  });
  byId("page-back").onclick = () => turn(-1);
  byId("page-on").onclick = () => turn(1);
  byId("leave-dot").onclick = () => {
    model.listOnly(undefined);
    table.focus({preventScroll: true});
  };
  const keys = {
    ArrowDown: () => model.step(1),
    ArrowUp: () => model.step(-1),
    PageDown: () => turn(1),
    PageUp: () => turn(-1),
    Home: () => model.step(-Infinity),
    End: () => model.step(Infinity),
    Enter: () => model.choose(model.chosen, true),
    Escape: () => model.listOnly(undefined),
  };
  table.onkeydown = event => {
    if (event.target !== table || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  };
}
