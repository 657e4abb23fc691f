// The events, and which of them are shown and chosen. The views change it, and it tells them.
"use strict";

// These differ also for the colour-blind, and stand out from white. Rarer species share the last.
const PALETTE = [
  "#008a63", "#d55e00", "#7b3fb8", "#b08800", "#2f8fdb", "#cc5fa0", "#6b4226", "#10246b", "#5c6e00",
];
const OTHER_SPECIES = "Other species";

const dayOf = event => Math.floor(event.clock_s / DAY_S);

function tally(counts, key) {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}

/** From the first to the last moment of some spans of time, between `low` and `high`. */
function extent(spans, low, high) {
  const [start, end] = spans
    .filter(span => span[1] > low && span[0] < high)
    .reduce((sofar, span) => [Math.min(sofar[0], span[0]), Math.max(sofar[1], span[1])], [high, low]);
  return start < end ? [Math.max(start, low), Math.min(end, high)] : undefined;
}

/** An object for each event, from the columns that page.py packs. */
function unpack(columns) {
  const keys = Object.keys(columns);
  // Copies of one object stay fast in the browser, unlike objects that grow key by key.
  const blank = Object.fromEntries([...keys, "group", "clip"].map(key => [key, null]));
  const events = columns.event.values.map(() => ({...blank}));
  for (const key of keys) {
    const {values, places} = columns[key];
    events.forEach((event, index) => (event[key] = values[places ? places[index] : index]));
  }
  return events;
}

/**
 * `matching` events pass the filters. `listed` are those of them at the chosen dot, if any.
 * Each event has a `group`, by its species or else its label, which gives its colour and its lane.
 */
class Model {
  #listeners = {filter: [], list: [], choose: []};
  #sorted;
  #spans;

  constructor(data) {
    this.events = this.#sorted = unpack(data.events);
    for (const event of this.events) event.clip = data.clips[event.event];
    this.clock = new Clock(data.dated);
    this.#spans = data.stations.flatMap(station => station.spans_s);
    this.always = extent(this.#spans, -Infinity, Infinity) ?? [0, 1];
    this.order = {key: "event", sign: 1};
    this.filters = {};
    this.#group();
  }

  /** Listen to new `matching` events, new `listed` ones, or a newly `chosen` one. */
  on(change, listener) {
    this.#listeners[change].push(listener);
  }

  /** `counts` say how many events each label, species and day would show, given the rest. */
  filter(changes) {
    const {labels, species, day, sigma, score, confidence, audible, times} = Object.assign(this.filters, changes);
    const ofTheDay = day === undefined ? undefined : extent(this.#spans, day * DAY_S, (day + 1) * DAY_S);
    this.period = times ?? ofTheDay ?? this.always;
    this.counts = {labels: new Map(), species: new Map(), days: new Map()};
    this.matching = this.#sorted.filter(event => {
      if (event.sigma_m > sigma || event.score < score || event.confidence < confidence) return false;
      if (audible && !event.clip) return false;
      const inTime = !times || (event.clock_s <= times[1] && event.clock_s + event.length_s >= times[0]);
      const ofLabel = labels.has(event.label);
      const ofSpecies = species === undefined || event.species === species;
      const ofDay = day === undefined || dayOf(event) === day;
      if (ofSpecies && ofDay && inTime) tally(this.counts.labels, event.label);
      if (ofLabel && ofDay && inTime) tally(this.counts.species, event.species);
      if (ofLabel && ofSpecies) tally(this.counts.days, dayOf(event)); // A new day resets the times.
      return ofLabel && ofSpecies && ofDay && inTime;
    });
    this.#tell("filter");
    this.listOnly(undefined);
  }

  /** List only the events of one dot, or with `undefined` all that match. */
  listOnly(events, play = false) {
    this.dot = events && new Set(events);
    this.listed = events ? this.matching.filter(event => this.dot.has(event)) : this.matching;
    this.#tell("list");
    const first = this.listed.find(event => event.clip && event.label !== "noise") ?? this.listed[0];
    this.choose(this.listed.includes(this.chosen) ? this.chosen : first, play);
  }

  /** By a column, or the other way round if it is sorted by that one. Blanks come last. */
  sortBy(key) {
    const sign = this.order.key === key ? -this.order.sign : 1;
    this.order = {key, sign};
    const values = this.events.map(event => (key === "species" ? event.species ?? event.label : event[key]));
    const texts = key === "species" && [...new Set(values)].sort(new Intl.Collator().compare);
    const ranks = texts && new Map(texts.map((text, rank) => [text, rank]));
    const numbers = Float64Array.from(values, value => sign * (ranks ? ranks.get(value) : value ?? sign * 1e99));
    const places = Array.from(numbers.keys()).sort((a, b) => numbers[a] - numbers[b]);
    this.#sorted = places.map(place => this.events[place]);
    const matching = new Set(this.matching);
    this.matching = this.#sorted.filter(event => matching.has(event));
    this.listed = this.dot ? this.matching.filter(event => this.dot.has(event)) : this.matching;
    this.choose(this.listed[0]);
  }

  /** To `play` it is to have asked for this event, so that the map also goes to it. */
  choose(event, play = false) {
    this.chosen = event;
    this.place = this.listed.indexOf(event);
    this.#tell("choose", play);
  }

  /** Choose the event some rows on, or back, as far as the list goes. */
  step(rows, play = true) {
    const place = Math.max(Math.min(this.place + rows, this.listed.length - 1), 0);
    if (place !== this.place) this.choose(this.listed[place], play);
  }

  #tell(change, ...details) {
    for (const listener of this.#listeners[change]) listener(...details);
  }

  #group() {
    const counts = new Map();
    for (const event of this.events) if (event.species !== null) tally(counts, event.species);
    this.species = [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a));
    const names = this.species.length > PALETTE.length
      ? [...this.species.slice(0, PALETTE.length - 1), OTHER_SPECIES]
      : this.species;
    const named = names.map((name, rank) => ({name, colour: PALETTE[rank], species: true}));
    const labelled = ["source", "unreliable", "noise", "ghost"].map(name => ({name, colour: `var(--${name})`}));
    this.groups = [...named, ...labelled];
    this.groups.forEach((group, rank) => (group.rank = rank));
    this.groupOf = new Map(this.species.map((name, rank) => [name, named[rank] ?? named.at(-1)]));
    for (const event of this.events) {
      event.group = this.groupOf.get(event.species) ?? labelled.find(group => group.name === event.label);
    }
  }
}
