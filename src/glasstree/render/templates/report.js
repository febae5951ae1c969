"use strict";
// The boxes come ready drawn. This only decides which of them show, and places them as the still picture does.
const { nodes, stops, depth, spacing } = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const tree = byId("tree"), slider = byId("slider");
const fitted = stops.findIndex((stop) => stop.chosen);
const folded = new Set();
let selected = 0, zoom = null, width = 0, height = 0; // a zoom of null fits the width

nodes[0].depth = 0;
nodes.forEach((node, id) => {
  for (const child of node.children) Object.assign(nodes[child], { parent: id, depth: node.depth + 1 });
});

const isLeaf = (id) => nodes[id].leafFrom <= Number(slider.value);
const canFold = (id) => !isLeaf(id) && nodes[id].children.length > 0;
const childrenOf = (id) => (canFold(id) && !folded.has(id) ? nodes[id].children : []);
const cardOf = (id) => nodes[id][isLeaf(id) ? "leaf" : childrenOf(id).length ? "test" : "folded"];

function placeAcross(shown) {
  const outlines = new Map();
  for (const id of [...shown].reverse()) {
    const children = childrenOf(id), joint = [];
    for (const child of children) {
      const own = outlines.get(child);
      const shift = Math.max(0, ...own.slice(0, joint.length).map(([left], level) => joint[level][1] - left + spacing.gap));
      own.forEach(([left, right], level) => (joint[level] = [joint[level]?.[0] ?? left + shift, right + shift]));
      nodes[child].offset = shift;
    }
    const middle = children.length ? nodes[children.at(-1)].offset / 2 : 0;
    for (const child of children) nodes[child].offset -= middle;
    const half = Math.max(cardOf(id).width, nodes[id].answer.width) / 2;
    outlines.set(id, [[-half, half], ...joint.map(([left, right]) => [left - middle, right - middle])]);
  }
  nodes[0].x = spacing.margin - Math.min(...outlines.get(0).map(([left]) => left));
  for (const id of shown.slice(1)) nodes[id].x = nodes[nodes[id].parent].x + nodes[id].offset;
  width = nodes[0].x + Math.max(...outlines.get(0).map(([, right]) => right)) + spacing.margin;
}

function placeDown(shown) {
  const levels = [];
  for (const id of shown) (levels[nodes[id].depth] ??= []).push(id);
  let bottom = spacing.margin - spacing.drop - spacing.stub;
  for (const level of levels) {
    const bend = bottom + spacing.drop;
    const y = bend + Math.max(...level.map((id) => nodes[id].answer.height)) + spacing.stub;
    for (const id of level) Object.assign(nodes[id], { bend, y });
    bottom = y + Math.max(...level.map((id) => cardOf(id).height));
  }
  height = bottom + spacing.margin + 6;
}

function edgeSvg(id) {
  const { x, y, bend, edge, answer, parent } = nodes[id];
  const fromX = nodes[parent].x, fromY = nodes[parent].y + cardOf(parent).height, middle = bend - spacing.drop / 2;
  return `<path d="M${fromX},${fromY} V${bend - spacing.drop} C${fromX},${middle} ${x},${middle} ${x},${bend} V${y}" fill="none" stroke="#b9c1cc" stroke-width="${edge}"/>
    <g class="answer" transform="translate(${x} ${y - spacing.stub - answer.height})">${answer.svg}</g>`;
}

function nodeSvg(id) {
  const { x, y } = nodes[id], card = cardOf(id), open = childrenOf(id).length > 0;
  const fold = `<g class="fold" data-id="${id}" transform="translate(${x} ${y + card.height + 4})" aria-hidden="true">
    <circle r="8" fill="#fff" stroke="#5b6573"/><path d="M-4 0H4${open ? "" : "M0 -4V4"}" stroke="#1c2430" stroke-width="1.5"/></g>`;
  return `<g class="node" data-id="${id}" transform="translate(${x} ${y})" role="button" tabindex="-1"
    ${canFold(id) ? `aria-expanded="${open}"` : ""}>${card.svg}</g>${canFold(id) ? fold : ""}`;
}

function draw() {
  const shown = [0];
  for (const id of shown) shown.push(...childrenOf(id));
  placeAcross(shown);
  placeDown(shown);
  tree.setAttribute("viewBox", `0 0 ${width} ${height}`);
  tree.innerHTML = shown.slice(1).map(edgeSvg).join("") + shown.map(nodeSvg).join("");
  for (const id of shown) elementOf(id).setAttribute("aria-label", `${nodes[id].where}: ${nodes[id].summary}`);
  const stop = stops[slider.value];
  byId("stop").textContent = `${stop.text}. ${stop.chosen ? "This is the model." : "The model is another tree on this path."}`;
  slider.setAttribute("aria-valuetext", stop.text);
  while (!shown.includes(selected)) selected = nodes[selected].parent;
  select(selected);
  resize();
}

const elementOf = (id) => tree.querySelector(`.node[data-id="${id}"]`);
const scale = () => zoom ?? Math.min(1, (byId("canvas").clientWidth - 2) / width);

function resize() {
  Object.assign(tree.style, { width: `${width * scale()}px`, height: `${height * scale()}px` });
}

function select(id) {
  selected = id;
  for (const element of tree.querySelectorAll(".node")) {
    const chosen = Number(element.dataset.id) === id;
    element.classList.toggle("selected", chosen);
    element.setAttribute("tabindex", chosen ? 0 : -1);
  }
  byId("where").textContent = nodes[id].where;
  byId("summary").textContent = nodes[id].summary;
  byId("rivals").innerHTML = nodes[id].rivals;
}

function toggle(id) {
  if (!folded.delete(id) && canFold(id)) folded.add(id);
  selected = id;
  draw();
  elementOf(id).focus();
}

function reset() {
  slider.value = fitted;
  folded.clear();
  nodes.forEach((node, id) => node.depth === depth && canFold(id) && folded.add(id));
  draw();
}

tree.addEventListener("click", ({ target }) => {
  const element = target.closest(".node, .fold");
  if (element) (element.matches(".fold") ? toggle : select)(Number(element.dataset.id));
});
tree.addEventListener("keydown", (event) => {
  const id = Number(event.target.dataset.id), siblings = id ? nodes[nodes[id].parent].children : [];
  const ways = { ArrowUp: nodes[id].parent, ArrowDown: childrenOf(id)[0], Enter: id };
  Object.assign(ways, { ArrowLeft: siblings[siblings.indexOf(id) - 1], ArrowRight: siblings[siblings.indexOf(id) + 1] });
  if (event.key !== " " && !(event.key in ways)) return;
  event.preventDefault();
  if (event.key === " ") return toggle(id);
  select(ways[event.key] ?? id);
  elementOf(selected).focus();
});
slider.addEventListener("input", draw);
byId("as-fitted").addEventListener("click", reset);
byId("unfold").addEventListener("click", () => (folded.clear(), draw()));
byId("zoom-in").addEventListener("click", () => ((zoom = scale() * 1.3), resize()));
byId("zoom-out").addEventListener("click", () => ((zoom = scale() / 1.3), resize()));
byId("zoom-fit").addEventListener("click", () => ((zoom = null), resize()));
addEventListener("resize", resize);
byId("explorer").hidden = false;
reset();
