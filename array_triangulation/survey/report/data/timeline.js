// The timeline: a histogram for each group of the listed events, and when each station recorded.
"use strict";

const BIN_PX = 3;
const DRAG_PX = 8;
const SHORTEST_S = 2;
const LOWEST_BAR = 0.3;

/** Count a span of time in each of the `bins` of `period` that it touches. */
function cover(bins, [low, high], start, end) {
  const scale = bins.length / (high - low);
  const last = Math.min(Math.floor((end - low) * scale), bins.length - 1);
  for (let bin = Math.max(Math.floor((start - low) * scale), 0); bin <= last; bin++) bins[bin]++;
}

/** Its name and its bars. Even a bar of one event shows. */
function lane(name, bins, most, attributes) {
  const bar = (count, bin) => `M${bin} 1v${-(LOWEST_BAR + (1 - LOWEST_BAR) * Math.min(count / most, 1)).toFixed(2)}h1V1`;
  const d = Array.from(bins, (count, bin) => (count ? bar(count, bin) : "")).join("");
  const frame = {viewBox: `0 0 ${bins.length} 1`, preserveAspectRatio: "none", ...attributes};
  return [element("span", {}, name), element("svg", frame, element("path", {d}))];
}

function showTimeline(model, {stations}) {
  const [plot, brush] = [byId("plot"), byId("brush")];
  const present = new Set(model.events.map(event => event.group));
  const groups = model.groups.filter(group => present.has(group));

  function draw() {
    const times = model.period;
    const empty = () => new Uint32Array(Math.max(Math.round(plot.clientWidth / BIN_PX), 1));
    const histograms = new Map(groups.map(group => [group, empty()]));
    for (const event of model.listed) {
      cover(histograms.get(event.group), times, event.clock_s, event.clock_s + event.length_s);
    }
    const most = Math.max(...[...histograms.values()].map(bins => Math.max(...bins)), 1);
    const sounds = groups.map(group => lane(group.name, histograms.get(group), most, {style: `--colour: ${group.colour}`}));
    const recordings = stations.map(station => {
      const bins = empty();
      for (const span of station.spans_s) cover(bins, times, ...span);
      return lane(station.name, bins, 1, {class: "recording"});
    });
    byId("lanes").replaceChildren(...sounds.flat(), ...recordings.flat());
    drawAxis(byId("times"), times, 70, (seconds, step) => model.clock.tick(seconds, step), TIME_STEPS);
    byId("range").textContent = `Shown ${model.clock.period(times)}.`;
    enable("always", Boolean(model.filters.times));
  }

  function drawCursor() {
    const [low, high] = model.period;
    byId("cursor").hidden = !model.chosen;
    if (model.chosen) byId("cursor").style.left = `${Math.max((100 * (model.chosen.clock_s - low)) / (high - low), 0)}%`;
  }

  function timeAt(x) {
    const [[low, high], box] = [model.period, plot.getBoundingClientRect()];
    return low + Math.min(Math.max((x - box.left) / box.width, 0), 1) * (high - low);
  }

  /** The nearest event in time, of the lane that was pressed if it has any. */
  function chooseAt({clientX, clientY}) {
    const bars = [...byId("lanes").querySelectorAll("svg")];
    const group = groups[bars.findIndex(bar => clientY <= bar.getBoundingClientRect().bottom)];
    const own = model.listed.filter(event => event.group === group);
    const time = timeAt(clientX);
    const away = event => Math.max(event.clock_s - time, time - event.clock_s - event.length_s);
    const events = own.length ? own : model.listed;
    if (events.length) model.choose(events.reduce((a, b) => (away(b) < away(a) ? b : a)), true);
  }

  const showOnly = (start, end) => model.filter({times: [start, Math.max(end, start + SHORTEST_S)]});

  // The browser cancels a touch that scrolls the page.
  let pressedX;
  const sides = ({clientX}) => [Math.min(pressedX, clientX), Math.max(pressedX, clientX)];
  plot.onpointerdown = event => {
    if (!event.isPrimary || event.button) return;
    pressedX = event.clientX;
    plot.setPointerCapture(event.pointerId);
  };
  plot.onpointermove = event => {
    if (pressedX === undefined) return;
    const [left, right] = sides(event);
    brush.hidden = right - left < DRAG_PX;
    brush.style = `left: ${left - plot.getBoundingClientRect().left}px; width: ${right - left}px`;
  };
  plot.onpointerup = event => {
    if (pressedX === undefined) return;
    if (brush.hidden) chooseAt(event);
    else showOnly(...sides(event).map(timeAt));
  };
  plot.onlostpointercapture = () => ([pressedX, brush.hidden] = [undefined, true]);

  byId("narrow").onclick = () => {
    const [low, high] = model.period;
    const centre = Math.max(model.chosen?.clock_s ?? (low + high) / 2, low);
    showOnly(centre - (centre - low) / 4, centre + (high - centre) / 4);
  };
  byId("always").onclick = () => model.filter({times: undefined});
  model.on("list", draw);
  model.on("choose", drawCursor);
  addEventListener("resize", draw);
}
