// Draws the layers' shapes. Leaflet's own round every point to a pixel, and cannot turn a picture.

// From the bottom up.
const ORDER = ["map", "axes", "plan", "rays", "path", "rollouts", "directions", "positions", "belief", "particles", "sources"];
const styles = new Map();
const pictures = new WeakMap();

function styleOf(name) {
  if (!styles.has(name)) {
    const probe = L.DomUtil.create("i", name, document.body), css = getComputedStyle(probe);
    const [width, dot] = ["--width", "--dot"].map(key => Number(css.getPropertyValue(key)));
    styles.set(name, { colour: css.color, opacity: Number(css.opacity), width, dot });
    probe.remove();
  }
  return styles.get(name);
}

// A point of a layer, in the view's frame.
export function placed([x0, y0, yaw], [x, y]) {
  return [x0 + x * Math.cos(yaw) - y * Math.sin(yaw), y0 + x * Math.sin(yaw) + y * Math.cos(yaw)];
}

// Decodes a layer's pictures beforehand, so that the map does not flicker.
export async function prepare(layer) {
  for (const shape of layer?.shapes ?? []) {
    if (shape.kind !== "image") continue;
    const picture = Object.assign(new Image(), { src: shape.url });
    await picture.decode().then(() => pictures.set(shape, picture), () => {});
  }
}

export class Canvas {
  constructor(map, parts) {
    Object.assign(this, { map, parts });
    this.element = L.DomUtil.create("canvas", "", map.getPane("overlayPane"));
    map.on("move zoom resize", () => this.draw());
  }

  draw() {
    const { map, element } = this, size = map.getSize(), ratio = devicePixelRatio;
    L.DomUtil.setPosition(element, map.containerPointToLayerPoint([0, 0]));
    Object.assign(element, { width: size.x * ratio, height: size.y * ratio });
    Object.assign(element.style, { width: `${size.x}px`, height: `${size.y}px` });
    const pen = element.getContext("2d"), corner = map.containerPointToLatLng([0, 0]);
    const scale = 2 ** map.getZoom();
    const pixel = ([x, y]) => [(x - corner.lng) * scale, (corner.lat - y) * scale];
    pen.scale(ratio, ratio);
    Object.assign(pen, { lineJoin: "round", lineCap: "round", imageSmoothingEnabled: false });
    for (const layer of ORDER.map(name => this.parts[name]).filter(Boolean)) {
      const at = point => pixel(placed(layer.origin, point));
      for (const shape of layer.shapes) {
        pen.save();
        if (shape.kind !== "image") trace(pen, shape, at);
        else if (pictures.has(shape)) {
          pen.translate(...at(shape.pose));
          pen.rotate(-layer.origin[2] - shape.pose[2]);
          pen.scale(shape.cell * scale, -shape.cell * scale);
          pen.drawImage(pictures.get(shape), 0, 0);
        }
        pen.restore();
      }
    }
  }
}

function trace(pen, { kind, style, points }, at) {
  const { colour, opacity, width, dot } = styleOf(style);
  Object.assign(pen, { fillStyle: colour, strokeStyle: colour, lineWidth: width, globalAlpha: opacity });
  if (kind === "dots") {
    pen.globalAlpha *= 0.5;
    for (const point of points) {
      pen.beginPath();
      pen.arc(...at(point), dot / 2, 0, 2 * Math.PI);
      pen.fill();
    }
    return;
  }
  pen.beginPath();
  for (const line of points) {
    line.forEach((point, index) => (index ? pen.lineTo(...at(point)) : pen.moveTo(...at(point))));
    if (kind === "areas") pen.closePath();
  }
  pen.stroke();
  pen.globalAlpha *= 0.35;
  if (kind === "areas") pen.fill();
}
