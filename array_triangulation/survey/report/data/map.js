// The map, in the site's metres, on Leaflet.
"use strict";

const ELLIPSE_95 = 2.448; // Standard deviations.
const MOVED_M = 1; // A station that was only turned keeps its one marker.

const pointOf = place => L.latLng(place.y_m, place.x_m);

function marker(point, size, children, options = {}) {
  const html = element("div", {class: "marker", style: "height: 100%"}, ...children);
  const icon = L.divIcon({html, className: "", iconSize: [size, size]});
  return L.marker(point, {icon, keyboard: false, interactive: false, ...options});
}

function stationMarker(station) {
  const shape = station.yaw_deg === null
    ? {class: "station"}
    : {class: "station array", style: `rotate: ${-station.yaw_deg}deg`};
  const parts = [element("i", shape), element("b", {class: "name"}, station.name)];
  return marker(pointOf(station), 24, parts, {zIndexOffset: -1e4});
}

/** The corners of an event's 95% ellipse, by the Cholesky factor of its covariance. */
function ellipseOf(event) {
  const a = Math.sqrt(event.cov_xx_m2);
  const b = a && event.cov_xy_m2 / a;
  const c = Math.sqrt(Math.max(event.cov_yy_m2 - b * b, 0));
  return Array.from({length: 48}, (_, corner) => {
    const [u, v] = [Math.cos, Math.sin].map(part => ELLIPSE_95 * part((corner * Math.PI) / 24));
    return [event.y_m + b * u + c * v, event.x_m + a * u];
  });
}

/** Two corners round the events, without the vaguest and the outermost, which may lie far off. */
function usualCorners(events) {
  const sorted = (some, key) => Float64Array.from(some, event => event[key]).sort();
  const quantile = (values, share) => values[Math.round(share * (values.length - 1))];
  const real = events.filter(event => event.label !== "ghost");
  const vaguest = 2 * quantile(sorted(real, "sigma_m"), 0.9);
  const sure = real.filter(event => event.sigma_m <= vaguest);
  const [xs, ys] = [sorted(sure, "x_m"), sorted(sure, "y_m")];
  return (sure.length ? [0.005, 0.995] : []).map(share => ({x_m: quantile(xs, share), y_m: quantile(ys, share)}));
}

function showMap(model, {stations, deployments, areas}) {
  const map = L.map("map", {
    crs: L.CRS.Simple,
    minZoom: -5,
    maxZoom: 9,
    zoomSnap: 0,
    zoomControl: false,
    attributionControl: false,
    zoomAnimation: false,
    inertia: false,
    bounceAtZoomLimits: false,
  });
  const [outlines, dots, choice] = [0, 1, 2].map(() => L.layerGroup().addTo(map));

  function fit(places) {
    const bounds = L.latLngBounds(stations.map(pointOf));
    for (const place of places) bounds.extend(pointOf(place));
    map.fitBounds(bounds, {padding: [45, 45], maxZoom: 7, animate: false});
  }

  function zoom(steps) {
    const chosen = model.chosen && pointOf(model.chosen);
    const inView = chosen && map.getBounds().contains(chosen);
    map.setZoomAround(inView ? chosen : map.getCenter(), map.getZoom() + steps);
  }

  function drawGrid() {
    const view = map.getBounds();
    const apart = 45 + 6 * shortest(Math.round(Math.max(view.getEast(), view.getNorth()))).length;
    drawAxis(byId("grid-x"), [view.getWest(), view.getEast()], apart, shortest);
    drawAxis(byId("grid-y"), [view.getSouth(), view.getNorth()], apart, shortest);
  }

  function drawDots() {
    const view = map.getBounds();
    const [west, east, south, north] = [view.getWest(), view.getEast(), view.getSouth(), view.getNorth()];
    const inside = model.matching.filter(({x_m: x, y_m: y}) => x >= west && x <= east && y >= south && y <= north);
    const outside = model.matching.length - inside.length;
    byId("outside").textContent = outside ? `${grouped(outside)} outside the view` : "";
    dots.clearLayers();
    for (const dot of gather(inside, 2 ** map.getZoom(), model.groups)) {
      const first = dot.parts[0][0];
      const several = dot.count > 1;
      const shape = several ? symbolOfSeveral(dot, model.groups) : symbol(first.group, first.label);
      const title = several ? `${grouped(dot.count)} events` : `Event ${first.event}`;
      marker([dot.y, dot.x], 34, [shape], {interactive: true, title})
        .on("click", () => (several ? model.listOnly(dot.parts.flat(), true) : chooseAlone(first)))
        .addTo(dots);
    }
  }

  function chooseAlone(event) {
    if (model.dot) model.listOnly(undefined);
    model.choose(event, true);
  }

  function drawOutlines() {
    const {species} = model.filters;
    outlines.clearLayers();
    for (const area of areas.filter(area => species === undefined || area.species === species)) {
      L.polygon(area.outline_m.map(([x, y]) => [y, x]), {
        color: model.groupOf.get(area.species)?.colour ?? "var(--source)",
        className: area.kind === "territory" ? "area" : "area post",
        interactive: false,
      }).addTo(outlines);
      if (area.kind !== "territory") continue;
      marker(pointOf(area), 24, [element("b", {}, `T${area.number}`)], {zIndexOffset: -1e4}).addTo(outlines);
    }
  }

  function drawChoice(asked) {
    choice.clearLayers();
    if (!model.chosen) return;
    const point = pointOf(model.chosen);
    L.polygon(ellipseOf(model.chosen), {className: "ellipse", interactive: false}).addTo(choice);
    marker(point, 48, [element("i", {class: "crosshair"})], {zIndexOffset: 1e4}).addTo(choice);
    if (asked) map.panInside(point, {padding: [20, 20], animate: false});
  }

  fit(usualCorners(model.events));
  drawGrid();
  const moved = deployments.filter(station => station.moved_m > MOVED_M);
  for (const station of [...stations, ...moved]) stationMarker(station).addTo(map);

  map.on("move resize", drawGrid).on("moveend", drawDots);
  model.on("filter", drawOutlines);
  model.on("filter", drawDots);
  model.on("choose", drawChoice);
  byId("zoom-in").onclick = () => zoom(1);
  byId("zoom-out").onclick = () => zoom(-1);
  byId("fit").onclick = () => fit(model.matching);
  const box = map.getContainer();
  // One finger scrolls the page, and two move and zoom the map.
  box.addEventListener("pointerdown", ({pointerType}) => {
    map.dragging[pointerType === "touch" ? "disable" : "enable"]();
  }, {capture: true});
  box.onkeydown = event => {
    const steps = {"+": 1, "=": 1, "-": -1}[event.key];
    if (!steps || event.ctrlKey || event.metaKey) return;
    event.stopPropagation(); // Leaflet would zoom to the centre.
    zoom(steps);
  };
  byId("species-key").append(
    ...model.groups.filter(group => group.species).map(group => element("span", {}, symbol(group), group.name)),
  );
}
