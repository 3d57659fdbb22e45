// Makes a picture live. Python draws it and lists its spots; this only lights them, so pointing needs no kernel.
// live.py puts controls.js before it.
// A spot is [x, y, width, height, tip, canPick]. A link is [spot, colour, [the spots that it lights]].

const SVG = "http://www.w3.org/2000/svg";
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const HELP = "Point or use the arrow keys to look. Click or press Enter to choose.";

async function unpack(bytes) {
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/** The still picture as an element of this page: its own style gives way to the page's, which knows the theme. */
function inline(text) {
  const svg = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  svg.querySelectorAll("style, title").forEach((node) => node.remove());
  // Ids are shared by the whole page, so each picture's patterns need their own.
  const prefix = `p${Math.random().toString(36).slice(2)}`;
  for (const pattern of svg.querySelectorAll("pattern")) {
    const users = svg.querySelectorAll(`[fill="url(#${pattern.id})"]`);
    pattern.id = prefix + pattern.id;
    users.forEach((node) => node.setAttribute("fill", `url(#${pattern.id})`));
  }
  return document.adoptNode(svg);
}

/** The [spot, colour] pairs that a spot lights. Links run both ways. */
function neighbours(links, spot) {
  return links.flatMap(([from, colour, targets]) => {
    if (from === spot) return targets.map((to) => [to, colour]);
    return targets.includes(spot) ? [[from, colour]] : [];
  });
}

const centre = ([x, y, width, height]) => [x + width / 2, y + height / 2];
const overlap = (a, b) => a[0] < b[0] + b[2] && b[0] < a[0] + a[2] && a[1] < b[1] + b[3] && b[1] < a[1] + a[3];

/** The smallest spot under a point, or -1. */
function spotAt(spots, px, py) {
  let best = -1;
  spots.forEach(([x, y, width, height], index) => {
    const inside = px >= x && px < x + width && py >= y && py < y + height;
    if (inside && (best < 0 || width * height <= spots[best][2] * spots[best][3])) best = index;
  });
  return best;
}

/** The nearest spot in a direction, favouring those in line. */
function spotToward(spots, from, [dx, dy]) {
  const [x0, y0] = centre(spots[from]);
  let [best, least] = [from, Infinity];
  spots.forEach((spot, index) => {
    const [x, y] = centre(spot);
    const along = (x - x0) * dx + (y - y0) * dy;
    const aside = Math.max(0, dx ? Math.abs(y - y0) - spot[3] / 2 : Math.abs(x - x0) - spot[2] / 2);
    const cost = along + 4 * aside;
    if (along > 0.5 && cost < least) [best, least] = [index, cost];
  });
  return best;
}

function download(text) {
  const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  Object.assign(document.createElement("a"), { href, download: "picture.svg" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10000);
}

async function render({ model, el }) {
  const channel = await model.widget_manager.get_model(model.get("channel"));
  const root = add(el, "div", "gpulab-live");
  const controls = new Controls(add(root, "div", "gpulab-controls"), (message) => channel.send(message, {}));
  const trouble = add(root, "div", "gpulab-trouble");
  const figure = add(root, "div", "gpulab-figure");
  const stage = add(figure, "div", "gpulab-stage");
  const tip = add(figure, "div", "gpulab-tip");
  const foot = add(figure, "div", "gpulab-foot");
  add(foot, "span", "", HELP);
  add(foot, "button", "", "Save as SVG").onclick = () => download(scene.svg);
  Object.assign(stage, { tabIndex: 0, role: "application" });
  trouble.role = "alert";
  tip.role = "status";
  // JupyterLab leaves keys alone in an element that says this, so they neither move to another cell nor change one.
  root.addEventListener("focusin", ({ target }) => (target.dataset.lmSuppressShortcuts = "true"));

  let scene, svg, lit;
  let current = -1;

  function outline(indices, className) {
    const path = lit.appendChild(document.createElementNS(SVG, "path"));
    const boxes = indices.map((index) => scene.spots[index]);
    path.setAttribute("d", boxes.map(([x, y, w, h]) => `M${x} ${y}h${w}v${h}h${-w}z`).join(""));
    path.setAttribute("class", className);
    return path;
  }

  /** Put the tip as near its spot as it can be without hiding the spot, or much of what is lit. */
  function placeTip(spot, others) {
    const scale = svg.getBoundingClientRect().width / svg.viewBox.baseVal.width;
    const [own, ...rest] = [spot, ...others.map(([index]) => scene.spots[index])].map((box) =>
      box.slice(0, 4).map((n, axis) => n * scale - (axis ? 0 : stage.scrollLeft)),
    );
    const [x, y, width, height] = own;
    const [wide, tall] = [tip.offsetWidth, tip.offsetHeight];
    const [middle, level] = [x + (width - wide) / 2, y + (height - tall) / 2];
    const places = [8, 60].flatMap((gap) => [
      [middle, y - tall - gap],
      [middle, y + height + gap],
      [x + width + gap, level],
      [x - wide - gap, level],
    ]);
    const within = (n, most) => Math.max(0, Math.min(n, most));
    const boxes = places.map(([left, top]) => [
      within(left, stage.offsetWidth - wide),
      within(top, stage.offsetHeight - tall),
      wide,
      tall,
    ]);
    const costs = boxes.map((box) => (overlap(box, own) ? 1e6 : 0) + rest.filter((each) => overlap(box, each)).length);
    const [left, top] = boxes[costs.indexOf(Math.min(...costs))];
    Object.assign(tip.style, { left: `${left}px`, top: `${stage.offsetTop + top}px` });
  }

  function light(index) {
    current = index;
    lit.replaceChildren();
    const spot = scene.spots[index];
    tip.textContent = spot?.[4] ?? "";
    stage.style.cursor = spot?.[5] ? "pointer" : "";
    if (!spot) return tip.removeAttribute("style");
    const others = neighbours(scene.links, index);
    for (const colour of new Set(others.map(([, colour]) => colour))) {
      const indices = others.filter((other) => other[1] === colour).map(([other]) => other);
      outline(indices, `${colour} edge-ink firm`).setAttribute("fill-opacity", colour === "ink" ? 0.35 : 0.6);
    }
    outline([index], "hollow edge-paper halo");
    outline([index], "hollow edge-ink thick");
    placeTip(spot, others);
  }

  function under(event) {
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    return spotAt(scene.spots, point.x, point.y);
  }

  function pick(index) {
    if (scene.spots[index]?.[5]) channel.send({ spot: index, revision: scene.revision }, {});
  }

  async function show() {
    const next = await unpack(channel.get("scene"));
    if (scene && next.answers <= scene.answers) return;
    trouble.textContent = next.trouble;
    controls.show(next.controls);
    if (!root.contains(document.activeElement) && controls.lostFocus) stage.focus({ preventScroll: true });
    const was = scene?.spots[current];
    [scene, svg] = [next, inline(next.svg)];
    lit = svg.appendChild(document.createElementNS(SVG, "g"));
    lit.classList.add("gpulab-lit");
    stage.replaceChildren(svg);
    stage.ariaLabel = `${scene.title}. ${HELP}`;
    stage.dataset.revision = scene.revision;
    light(was ? spotAt(scene.spots, ...centre(was)) : -1);
  }

  /** In a narrow window the drawing scrolls sideways, and follows the arrow keys. */
  function reveal([x, , width]) {
    const scale = svg.getBoundingClientRect().width / svg.viewBox.baseVal.width;
    stage.scrollLeft = Math.min(x * scale, Math.max(stage.scrollLeft, (x + width) * scale - stage.clientWidth));
  }

  channel.on("change:scene", show);
  channel.on("comm:close", () => root.remove());
  await show();

  stage.onpointermove = (event) => under(event) !== current && light(under(event));
  stage.onpointerleave = stage.onblur = () => light(-1);
  stage.onclick = (event) => pick(under(event));
  stage.onkeydown = (event) => {
    const direction = DIRECTIONS[event.key];
    if (event.key === "Escape" && current >= 0) light(-1);
    else if (event.key === "Enter" && !event.shiftKey && !event.ctrlKey) pick(current);
    else if (!direction || !scene.spots.length) return;
    else {
      const next = current < 0 ? scene.first : spotToward(scene.spots, current, direction);
      reveal(scene.spots[next]);
      light(next);
      tip.scrollIntoView({ block: "nearest" });
    }
    event.preventDefault();
    event.stopPropagation();
  };
  root.onkeydown = (event) => {
    if (event.key === "Escape") (root.closest("[tabindex]") ?? document.body).focus({ preventScroll: true });
    else if (!controls.press(event)) return;
    event.preventDefault();
    event.stopPropagation();
  };
  return () => channel.off("change:scene", show);
}

export default { render };
