"use strict";

const CLASS_COLOURS = [[0, 114, 178], [230, 159, 0]];

// Shades by class probability, and draws the same boundary as the figures do.
function drawPlane(canvas, data, frame) {
  const margin = Int8Array.from(atob(frame.margin), (letter) => letter.charCodeAt(0));
  const side = Math.round(Math.sqrt(margin.length));
  const size = canvas.width;
  const at = (x, y) => {
    const u = ((x + 0.5) / size) * (side - 1), v = (1 - (y + 0.5) / size) * (side - 1);
    const i = Math.floor(u), k = Math.floor(v) * side + i, s = u - i, t = v % 1;
    const below = margin[k] * (1 - s) + margin[k + 1] * s;
    return below * (1 - t) + (margin[k + side] * (1 - s) + margin[k + side + 1] * s) * t;
  };
  const pen = canvas.getContext("2d");
  const image = pen.createImageData(size, size);
  for (let y = 0; y < size; y++) {
    for (let x = 0; x < size; x++) {
      const here = at(x, y);
      const tint = 0.4 * Math.abs(Math.tanh(here / data.steps / 2));
      const shade = CLASS_COLOURS[+(here > 0)].map((c) => 255 + tint * (c - 255));
      image.data.set([...shade, 255], 4 * (y * size + x));
    }
  }
  pen.putImageData(image, 0, 0);
  Object.assign(pen, { strokeStyle: "#1a1a1a", lineWidth: 2.5, lineJoin: "round" });
  for (const line of frame.boundary) {
    pen.beginPath();
    for (const [x, y] of line) pen.lineTo(x * size, (1 - y) * size);
    pen.stroke();
  }
  for (const [x, y, label] of data.points) {
    dot(pen, x * size, (1 - y) * size, 4.5, `rgb(${CLASS_COLOURS[label]})`, "white");
  }
}

function drawNetwork(canvas, data, frame) {
  const pen = canvas.getContext("2d"), size = canvas.width;
  const counts = [frame.layers[0][0].length, ...frame.layers.map((layer) => layer.length)];
  const gap = (size - 40) / Math.max(...counts);
  const place = (depth, unit) => [
    90 + (depth * (size - 110)) / frame.layers.length,
    size / 2 + (unit - (counts[depth] - 1) / 2) * gap,
  ];
  pen.clearRect(0, 0, size, size);
  frame.layers.forEach((layer, depth) => layer.forEach((weights, to) => weights.forEach((w, from) => {
    if (w === 0) return;
    pen.beginPath();
    pen.moveTo(...place(depth, from));
    pen.lineTo(...place(depth + 1, to));
    pen.lineWidth = Math.min(Math.max(3 * Math.abs(w) ** 0.6, 0.3), 12);
    pen.strokeStyle = w > 0 ? "#009e73cc" : "#cc79a7cc";
    pen.stroke();
  })));
  counts.forEach((count, depth) => {
    for (let unit = 0; unit < count; unit++) dot(pen, ...place(depth, unit), 9, "white", "#1a1a1a");
  });
  Object.assign(pen, { fillStyle: "#1a1a1a", font: "22px sans-serif", textAlign: "right" });
  data.features.forEach((name, unit) => pen.fillText(name, 74, place(0, unit)[1] + 7));
}

function dot(pen, x, y, radius, fillStyle, strokeStyle) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle, strokeStyle, lineWidth: 1.2 });
  pen.fill();
  pen.stroke();
}

for (const slider of document.querySelectorAll(".slider")) {
  const part = (selector) => slider.querySelector(selector);
  const data = JSON.parse(part("script").textContent);
  const show = () => {
    const frame = data.frames[part("input").value];
    const [training, test] = frame.errors.map((error) => (100 * error).toFixed(1));
    part("output").textContent = frame.label;
    part("input").setAttribute("aria-valuetext", frame.label);
    part(".errors").textContent =
      `Training error ${training}%, test error ${test}%, for ${data.shown}`;
    drawPlane(part(".plane"), data, frame);
    if (part(".network")) drawNetwork(part(".network"), data, frame);
  };
  part("input").addEventListener("input", show);
  show();
}
