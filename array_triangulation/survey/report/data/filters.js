// The form that filters the events, with a count beside each choice.
"use strict";

function showFilters(model, {stations}) {
  const form = byId("filters");
  const boxes = [...form.elements.label];
  const recorded = stations.flatMap(station => station.spans_s).map(([start, end]) => ({clock_s: (start + end) / 2}));
  const days = [...new Set([...model.events, ...recorded].map(dayOf))].sort((a, b) => a - b);
  const menus = {
    species: [
      [undefined, "All"],
      ...[...model.species].sort(new Intl.Collator().compare).map(name => [name, name]),
      [null, "No species"],
    ],
    day: [[undefined, "All"], ...days.map(day => [day, model.clock.day(day * DAY_S, true)])],
  };
  for (const [id, choices] of Object.entries(menus)) byId(id).append(...choices.map(() => new Option()));

  const picked = id => menus[id][byId(id).selectedIndex][0];
  const typed = (id, otherwise) => (byId(id).value === "" ? otherwise : byId(id).valueAsNumber);
  const read = () => ({
    labels: new Set(boxes.filter(box => box.checked).map(box => box.id)),
    species: picked("species"),
    day: picked("day"),
    sigma: typed("sigma", Infinity),
    score: typed("score", 0),
    confidence: typed("confidence", 0),
    audible: byId("audible").checked,
  });

  function showCounts(id, counts) {
    const all = [...counts.values()].reduce((sum, count) => sum + count, 0);
    menus[id].forEach(([value, name], index) => {
      byId(id).options[index].text = `${name} (${grouped(index ? counts.get(value) ?? 0 : all)})`;
    });
  }

  model.on("filter", () => {
    for (const box of boxes) {
      box.nextElementSibling.textContent = `(${grouped(model.counts.labels.get(box.id) ?? 0)})`;
    }
    showCounts("species", model.counts.species);
    showCounts("day", model.counts.days);
  });
  form.oninput = ({target}) => model.filter({...read(), ...(target.id === "day" && {times: undefined})});
  form.onsubmit = event => event.preventDefault();
  byId("clear").onclick = () => {
    form.reset();
    model.filter({...read(), times: undefined});
  };
  return read();
}
