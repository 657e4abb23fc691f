// The dots on the map. Events that would hide each other become one dot with their number.
"use strict";

const DOTS_APART_PX = 38;
const CELLS_A_DOT = 4;

/** The symbol of an event, or of a species. */
function symbol(group, label = "") {
  return element("i", {class: `dot ${label}`, style: `--colour: ${group.colour}`});
}

/** A ring with a share in each group's colour, round the count. */
function symbolOfSeveral({count, byGroup}, groups) {
  let sum = 0;
  const shares = groups.map(({colour}, rank) => `${colour} ${sum / count}turn ${(sum += byGroup[rank]) / count}turn`);
  const style = `--colour: ${shares.filter((_, rank) => byGroup[rank]).join()}`;
  return element("i", {class: "dot several", style}, count < 1000 ? count : `${Math.round(count / 1000)}k`);
}

/** Events in squares `size` metres wide, the fullest first, with their sums of x, y and groups. */
function cellsOf(events, size, groups) {
  const cells = new Map();
  for (const event of events) {
    const column = Math.floor((event.x_m - events[0].x_m) / size);
    const row = Math.floor((event.y_m - events[0].y_m) / size);
    const key = 4096 * column + row; // No screen has so many rows.
    let cell = cells.get(key);
    if (!cell) cells.set(key, (cell = {x: 0, y: 0, events: [], byGroup: groups.map(() => 0)}));
    cell.x += event.x_m;
    cell.y += event.y_m;
    cell.byGroup[event.group.rank]++;
    cell.events.push(event);
  }
  return [...cells.values()].sort((a, b) => b.events.length - a.events.length);
}

/** The dots at `scale` pixels a metre. Each cell joins the nearest dot, or begins one. */
function gather(events, scale, groups) {
  const apart = DOTS_APART_PX / scale;
  const dots = [];
  for (const cell of cellsOf(events, apart / CELLS_A_DOT, groups)) {
    const [x, y] = [cell.x / cell.events.length, cell.y / cell.events.length];
    let [nearest, least] = [undefined, apart ** 2];
    for (const dot of dots) {
      const square = (dot.x - x) ** 2 + (dot.y - y) ** 2;
      if (square < least) [nearest, least] = [dot, square];
    }
    if (!nearest) dots.push((nearest = {x, y, count: 0, parts: [], byGroup: groups.map(() => 0)}));
    nearest.count += cell.events.length;
    nearest.parts.push(cell.events);
    cell.byGroup.forEach((count, rank) => (nearest.byGroup[rank] += count));
  }
  return dots;
}
