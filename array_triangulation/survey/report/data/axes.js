// The ticks of the map, the spectrogram and the timeline.
"use strict";

const DECIMAL_STEPS = [0.01, 0.1, 1, 10, 100, 1e3, 1e4, 1e5].flatMap(ten => [ten, 2 * ten, 5 * ten]);
const TIME_STEPS = [
  ...[1, 60].flatMap(unit => [1, 2, 5, 10, 15, 30].map(count => count * unit)),
  ...[1, 2, 3, 6, 12].map(hours => hours * 3600),
  ...[1, 2, 7, 14, 28, 91, 364].map(days => days * DAY_S),
];

/** Fill an `.axis` from `low` to `high` with ticks at least `apart` pixels from each other. */
function drawAxis(axis, [low, high], apart, label, steps = DECIMAL_STEPS) {
  const up = axis.classList.contains("up");
  const most = (up ? axis.clientHeight : axis.clientWidth) / apart;
  const end = high - (0.6 * (high - low)) / most; // The last label needs room.
  const step = steps.find(step => (high - low) / step <= most) ?? high - low;
  const ticks = [];
  for (let count = Math.ceil(low / step); count * step < end; count++) {
    const style = `${up ? "bottom" : "left"}: ${(100 * (count * step - low)) / (high - low)}%`;
    ticks.push(element("span", {style}, label(count * step, step)));
  }
  axis.replaceChildren(...ticks);
}
