// Elements, numbers and times. Users' text only ever becomes a text node.
"use strict";

const DAY_S = 86400;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

const byId = id => document.getElementById(id);

function element(tag, attributes = {}, ...children) {
  const made = ["svg", "path"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Unlike a disabled button, it keeps the keyboard's focus. */
const enable = (id, enabled) => byId(id).setAttribute("aria-disabled", !enabled);

const minus = text => String(text).replace("-", "−");
const fixed = (value, places) => minus(Number(value.toFixed(places)).toFixed(places));
const shortest = value => minus(Number(value.toFixed(6)));
const grouped = new Intl.NumberFormat("en").format;

/** A time since the start, as 1:05:09.3. */
function elapsed(seconds, tenths = false) {
  const size = Math.abs(seconds);
  const rest = new Date(1000 * size).toISOString().slice(13, tenths ? 21 : 19);
  return (seconds <= -(tenths ? 0.1 : 1) ? "−" : "") + Math.floor(size / 3600) + rest;
}

/** The page's one clock: the site's local time, or the time since the start. */
class Clock {
  constructor(dated) {
    this.dated = dated;
  }

  day(seconds, year = false) {
    const date = new Date(1000 * seconds);
    const parts = [date.getUTCDate(), MONTHS[date.getUTCMonth()], date.getUTCFullYear()];
    return parts.slice(0, year ? 3 : 2).join("\u00a0");
  }

  time(seconds, tenths = false) {
    if (!this.dated) return elapsed(seconds, tenths);
    return new Date(1000 * seconds).toISOString().slice(11, tenths ? 21 : 19);
  }

  moment(seconds, {year = false, tenths = false} = {}) {
    return (this.dated ? this.day(seconds, year) + " " : "") + this.time(seconds, tenths);
  }

  period([start, end]) {
    if (!this.dated) return `from ${elapsed(start)} to ${elapsed(end)} (h:mm:ss)`;
    const oneDay = Math.floor(start / DAY_S) === Math.floor(end / DAY_S);
    const last = oneDay ? this.time(end) : this.moment(end, {year: true});
    return `from ${this.moment(start, {year: true})} to ${last}`;
  }

  /** The label of a tick on an axis whose ticks are `step` seconds apart. */
  tick(seconds, step) {
    if (!this.dated) return elapsed(seconds);
    if (seconds % DAY_S === 0) return this.day(seconds);
    return this.time(seconds).slice(0, step < 60 ? 8 : 5);
  }
}
