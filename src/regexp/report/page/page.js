"use strict";

const PNG_DOTS_AN_INCH = 200, CSS_PIXELS_AN_INCH = 96;

// Returns an address for the file that an element holds as compressed text.
async function unpack(element, type) {
  const bytes = Uint8Array.from(atob(element.dataset.gzip), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return URL.createObjectURL(await new Response(stream, { headers: { "Content-Type": type } }).blob());
}

async function asPng(address) {
  const image = Object.assign(new Image(), { src: address });
  await image.decode();
  const scale = PNG_DOTS_AN_INCH / CSS_PIXELS_AN_INCH, canvas = document.createElement("canvas");
  Object.assign(canvas, { width: scale * image.naturalWidth, height: scale * image.naturalHeight });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return URL.createObjectURL(await new Promise((resolve) => canvas.toBlob(resolve)));
}

// Makes a link's file only when it is first clicked.
function downloadOnClick(link, makeAddress) {
  link.href = "#";
  link.addEventListener("click", async (event) => {
    event.preventDefault();
    link.href = await makeAddress();
    link.click();
  }, { once: true });
}

async function showFigure(figure) {
  const [narrow, wide] = figure.querySelectorAll("[data-gzip]");
  narrow.srcset = await unpack(narrow, "image/svg+xml");
  const address = await unpack(wide, "image/svg+xml");
  wide.src = address;
  figure.querySelector(".svg").href = address;
  downloadOnClick(figure.querySelector(".png"), () => asPng(address));
}

function setUpContents(nav) {
  const contents = nav.querySelector("details"), hasMargin = matchMedia("(min-width: 76rem)");
  const reset = () => (contents.open = hasMargin.matches);
  hasMargin.addEventListener("change", reset);
  contents.querySelector("div").addEventListener("click", reset);
  reset();
  const reading = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      const link = [...nav.querySelectorAll("a")].find((a) => decodeURIComponent(a.hash) === `#${target.id}`);
      link?.classList.toggle("current", isIntersecting);
    }
  }, { rootMargin: "-30% 0px -69% 0px" });
  document.querySelectorAll("section").forEach((section) => reading.observe(section));
}

function switchTheme() {
  const root = document.documentElement;
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? usual) === "dark" ? "light" : "dark";
}

setUpContents(document.querySelector("nav"));
document.querySelector("nav button").addEventListener("click", switchTheme);
document.querySelectorAll("figure").forEach(showFigure);
for (const link of document.querySelectorAll("a.csv")) downloadOnClick(link, () => unpack(link, "text/csv"));
