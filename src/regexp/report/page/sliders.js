"use strict";

// Every view is an SVG square with sides of this length, and takes its colors from the style sheet.
const SIDE = 300;
const CLASS_COLORS = [[0, 114, 178], [230, 159, 0]];

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// `points` lie in the unit square, with y pointing up.
function addLine(svg, points, name) {
  return add(svg, "polyline", { class: name, points: points.map(([x, y]) => [SIDE * x, SIDE * (1 - y)]).join(" ") });
}

function shading(encoded) {
  const probability = Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0));
  const side = Math.round(Math.sqrt(probability.length)), image = new ImageData(side, side);
  probability.forEach((p, index) => {
    const row = side - 1 - Math.floor(index / side), color = CLASS_COLORS[+(p > 127)];
    image.data.set([...color, 0.6 * Math.abs(p - 127.5)], 4 * (row * side + (index % side)));
  });
  const canvas = Object.assign(document.createElement("canvas"), { width: side, height: side });
  canvas.getContext("2d").putImageData(image, 0, 0);
  // The outermost pixels have their centers on the edges of the square.
  const step = SIDE / (side - 1);
  return { href: canvas.toDataURL(), x: -step / 2, y: -step / 2, width: SIDE + step, height: SIDE + step };
}

function drawPlane(svg, data, frame) {
  const { points, bayes } = data.datasets[frame.dataset];
  add(svg, "image", shading(frame.probability));
  for (const [x, y, label] of points) {
    const radius = points.length > 400 ? 1.8 : 3;
    add(svg, "circle", { class: `class-${label}`, cx: SIDE * x, cy: SIDE * (1 - y), r: radius });
  }
  for (const line of bayes) addLine(svg, line, "truth bayes");
  for (const line of frame.boundary) addLine(svg, line, "boundary");
}

function drawFits(svg, data, frame) {
  const curve = (values) => values.map((y, index) => [index / (values.length - 1), y]);
  for (const fit of frame.fits) addLine(svg, curve(fit), "fit");
  addLine(svg, curve(data.truth), "truth");
  addLine(svg, curve(frame.mean), "boundary");
}

function drawNetwork(svg, data, { layers }) {
  const counts = [layers[0][0].length, ...layers.map((layer) => layer.length)];
  const gap = (SIDE - 20) / Math.max(...counts);
  const x = (depth) => 62 + (depth * (SIDE - 75)) / layers.length;
  const y = (depth, unit) => SIDE / 2 + (unit - (counts[depth] - 1) / 2) * gap;
  layers.forEach((layer, depth) => layer.forEach((weights, to) => weights.forEach((w, from) => {
    const ends = { x1: x(depth), y1: y(depth, from), x2: x(depth + 1), y2: y(depth + 1, to) };
    const width = Math.min(Math.max(1.8 * Math.abs(w) ** 0.6, 0.2), 7);
    if (w !== 0) add(svg, "line", { ...ends, class: w > 0 ? "positive" : "negative", "stroke-width": width });
  })));
  counts.forEach((count, depth) => {
    for (let unit = 0; unit < count; unit++) add(svg, "circle", { class: "unit", cx: x(depth), cy: y(depth, unit), r: 6 });
  });
  data.features.forEach((name, unit) => add(svg, "text", { x: 52, y: y(0, unit) + 5, "text-anchor": "end" }, name));
}

// Plots each series over all the slider's values, and marks the chosen one.
function drawChart(svg, data, frame) {
  const largest = Math.max(...data.series.flatMap((series) => series.values)) || 1;
  const power = 10 ** Math.floor(Math.log10(largest / 4));
  const step = power * [1, 2, 5, 10].find((factor) => 4 * factor * power >= largest);
  const ticks = Math.ceil(largest / step), chosen = data.frames.indexOf(frame);
  const x = (index) => 48 + (index * (SIDE - 78)) / (data.frames.length - 1);
  const y = (value) => SIDE - 48 - (value / (ticks * step)) * (SIDE - 82);
  add(svg, "text", { x: 2, y: 16 }, data.unit);
  add(svg, "text", { x: x((data.frames.length - 1) / 2), y: SIDE - 6, "text-anchor": "middle" }, data.name);
  for (let tick = 0; tick <= ticks; tick++) {
    add(svg, "line", { class: "grid", x1: 42, x2: SIDE - 24, y1: y(tick * step), y2: y(tick * step) });
    add(svg, "text", { x: 37, y: y(tick * step) + 5, "text-anchor": "end" }, +(tick * step).toPrecision(3));
  }
  add(svg, "line", { class: "marker", x1: x(chosen), x2: x(chosen), y1: y(0), y2: y(ticks * step) });
  for (const index of new Set([chosen, 0, data.frames.length - 1])) {
    const hasRoom = index === chosen || Math.abs(x(index) - x(chosen)) > 48;
    if (hasRoom) add(svg, "text", { x: x(index), y: SIDE - 28, "text-anchor": "middle" }, data.labels[index]);
  }
  data.series.forEach(({ values }, number) => {
    const group = add(svg, "g", { class: `series series-${number}` });
    add(group, "polyline", { points: values.map((value, index) => [x(index), y(value)]).join(" ") });
    add(group, "circle", { cx: x(chosen), cy: y(values[chosen]), r: 5 });
  });
}

function viewsOf(data) {
  const hasBayes = data.datasets?.[0].bayes.length;
  const picture = data.view === "plane"
    ? [drawPlane, "picture", `The network's boundary${hasBayes ? ", and the best possible one (dashed)" : ""}`]
    : [drawFits, "picture", "Each draw's fit, their mean, and the true function (dashed)"];
  const network = [drawNetwork, "network", "The weights: thicker if larger, green if positive"];
  return [picture, [drawChart, "chart", `For ${data.shown}`], ...(data.frames[0].layers?.length ? [network] : [])];
}

function setUp(slider) {
  const part = (selector) => slider.querySelector(selector), input = part("input");
  const data = JSON.parse(part("script").textContent);
  const views = viewsOf(data).map(([draw, name, caption]) => {
    const holder = part(".views").appendChild(document.createElement("div"));
    const svg = add(holder, "svg", { class: name, viewBox: `0 0 ${SIDE} ${SIDE}`, role: "img", "aria-label": caption });
    holder.append(Object.assign(document.createElement("p"), { className: "small", textContent: caption }));
    return [draw, svg];
  });
  const show = () => {
    part("output").textContent = data.labels[input.value];
    input.setAttribute("aria-valuetext", data.labels[input.value]);
    part(".numbers").replaceChildren(...data.series.map(({ name, texts }, number) =>
      Object.assign(document.createElement("span"), { className: `series-${number}`, textContent: `${name} ${texts[input.value]} ` })));
    for (const [draw, svg] of views) {
      svg.replaceChildren();
      draw(svg, data, data.frames[input.value]);
    }
  };
  input.addEventListener("input", show);
  // After Back, a browser may put the thumb where it was without telling the page.
  addEventListener("pageshow", show);
  show();
}

document.querySelectorAll(".slider").forEach(setUp);
