// The top view: its pins, what it keeps in sight, and the places that the user chooses on it.
import { Canvas, placed } from "./canvas.js";

const STEP_M = 0.25;
const ARROWS = { ArrowRight: [1, 0], ArrowLeft: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const HOLD_MS = 1200; // A dropped pin waits so long for the simulator to follow.
const latLng = ([x, y]) => L.latLng(y, x);

export class TopView {
  // `choose(x, y)` takes a tap, and `move(id, x, y)` a true source that was dragged.
  constructor(parts, choose, move) {
    Object.assign(this, { parts, move, pins: new Map(), fit: document.querySelector("#fit") });
    const map = (this.map = L.map("map", {
      crs: L.CRS.Simple, center: [0, 0], zoom: 6, minZoom: -3, maxZoom: 11, zoomSnap: 0,
      zoomAnimation: false, doubleClickZoom: false, attributionControl: false,
    }));
    L.control.scale({ imperial: false }).addTo(map);
    this.canvas = new Canvas(map, parts);
    map.on("click", ({ latlng }) => choose(latlng.lng, latlng.lat));
    map.on("keydown", ({ originalEvent: { key } }) => {
      if (key === "Enter") choose(map.getCenter().lng, map.getCenter().lat);
      if (key in ARROWS) this.fit.hidden = false;
    });
    map.on("dragstart zoomstart", () => this.fitting || (this.fit.hidden = false));
    this.fit.onclick = () => ((this.fit.hidden = true), this.frame(true));
  }

  update() {
    const gone = new Set(this.pins.keys()), movable = this.parts.graph?.orders.includes("place");
    for (const [name, layer] of Object.entries(this.parts)) {
      for (const pin of layer?.pins ?? []) {
        const style = movable ? pin.style : pin.style.replace(" movable", "");
        const key = `${name} ${style} ${pin.key}`, place = latLng(placed(layer.origin, pin.pose));
        if (!gone.delete(key)) this.pins.set(key, this.newPin(pin, style, place));
        const marker = this.pins.get(key);
        if (!(marker.heldUntil > performance.now())) marker.setLatLng(place);
        marker.getElement().style.setProperty("--yaw", pin.pose.length > 2 ? `${-layer.origin[2] - pin.pose[2]}rad` : "");
      }
    }
    for (const key of gone) {
      this.pins.get(key).remove();
      this.pins.delete(key);
    }
    if (this.fit.hidden && !this.dragging) this.frame(false);
    this.canvas.draw();
  }

  newPin(pin, style, place) {
    const html = Object.assign(document.createElement("span"), { textContent: pin.label });
    const movable = style.includes("movable");
    const marker = L.marker(place, {
      icon: L.divIcon({ html, className: `pin ${style}`, iconSize: [44, 44] }),
      draggable: movable, interactive: movable, keyboard: movable, zIndexOffset: style === "robot" ? 1000 : 0,
      title: movable ? `True source ${pin.key}: drag it, or use the arrow keys` : "",
    }).addTo(this.map);
    const drop = () => {
      [this.dragging, marker.heldUntil] = [false, performance.now() + HOLD_MS];
      this.move(pin.key, marker.getLatLng().lng, marker.getLatLng().lat);
    };
    marker.on("dragstart", () => ([this.dragging, marker.heldUntil] = [true, Infinity]));
    marker.on("dragend", drop);
    marker.getElement().onkeydown = event => {
      if (!(event.key in ARROWS)) return;
      const { lng, lat } = marker.getLatLng(), [right, up] = ARROWS[event.key];
      marker.setLatLng([lat + STEP_M * up, lng + STEP_M * right]);
      event.stopPropagation();
      drop();
    };
    return marker;
  }

  // Unless forced, it moves only when something has left the picture or much of it is empty.
  frame(forced) {
    const layers = Object.values(this.parts).filter(layer => layer?.extent);
    const points = layers.flatMap(layer => layer.extent.map(point => latLng(placed(layer.origin, point))));
    if (!points.length) return;
    const { map } = this, bounds = L.latLngBounds(points), roomy = bounds.pad(this.parts.robot ? 0.06 : 0.3);
    if (forced || !map.getBounds().contains(bounds) || map.getBoundsZoom(roomy) > map.getZoom() + 0.4) {
      this.fitting = true;
      map.fitBounds(roomy, { animate: false });
      this.fitting = false;
    }
  }
}
