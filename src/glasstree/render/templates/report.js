"use strict";
// The cards arrive already drawn, and all words already translated.
// This script decides which cards show, and places them as the still picture does.
const byId = (id) => document.getElementById(id);
const { nodes, stops, depth: initialDepth, spacing } = JSON.parse(byId("data").textContent);
const tree = byId("tree");
const slider = byId("slider");
const fittedStop = stops.findIndex((stop) => stop.chosen);
const ROOT = 0;
const ZOOM_STEP = 1.3;
const FOLD_BUTTON_OVERHANG = 6;
const CANVAS_BORDERS = 2;

const folded = new Set();
let selected = ROOT;
let zoom = null; // While it is null, the tree is fitted to the width of the page.
let width = 0;
let height = 0;

nodes[ROOT].depth = 0;
for (const [id, node] of nodes.entries()) {
  for (const child of node.children) {
    nodes[child].parent = id;
    nodes[child].depth = node.depth + 1;
  }
}

function isLeaf(id) {
  return nodes[id].leafFrom <= Number(slider.value);
}

function canFold(id) {
  return !isLeaf(id) && nodes[id].children.length > 0;
}

function isOpen(id) {
  return canFold(id) && !folded.has(id);
}

function shownChildren(id) {
  return isOpen(id) ? nodes[id].children : [];
}

function cardOf(id) {
  if (isLeaf(id)) return nodes[id].leaf;
  if (isOpen(id)) return nodes[id].test;
  return nodes[id].folded;
}

function elementOf(id) {
  return tree.querySelector(`.node[data-id="${id}"]`);
}

// An outline holds the left and right ends of a subtree at each depth.
// This moves a subtree to the right until it clears its earlier siblings, and adds it to their outline.
function addToOutline(siblingsOutline, outline) {
  let shift = 0;
  const nCommonLevels = Math.min(siblingsOutline.length, outline.length);
  for (let level = 0; level < nCommonLevels; level++) {
    shift = Math.max(shift, siblingsOutline[level].right - outline[level].left + spacing.gap);
  }
  for (const [level, ends] of outline.entries()) {
    const left = level < nCommonLevels ? siblingsOutline[level].left : ends.left + shift;
    siblingsOutline[level] = { left, right: ends.right + shift };
  }
  return shift;
}

function placeAcross(shown) {
  const outlines = new Map();
  for (const id of [...shown].reverse()) {
    const children = shownChildren(id);
    const childrenOutline = [];
    for (const child of children) {
      nodes[child].offset = addToOutline(childrenOutline, outlines.get(child));
    }
    const middle = children.length ? nodes[children.at(-1)].offset / 2 : 0;
    for (const child of children) {
      nodes[child].offset -= middle;
    }
    const halfWidth = Math.max(cardOf(id).width, nodes[id].answer.width) / 2;
    const below = childrenOutline.map(({ left, right }) => ({ left: left - middle, right: right - middle }));
    outlines.set(id, [{ left: -halfWidth, right: halfWidth }, ...below]);
  }

  const leftmost = Math.min(...outlines.get(ROOT).map((ends) => ends.left));
  const rightmost = Math.max(...outlines.get(ROOT).map((ends) => ends.right));
  nodes[ROOT].x = spacing.margin - leftmost;
  for (const id of shown.slice(1)) {
    const node = nodes[id];
    node.x = nodes[node.parent].x + node.offset;
  }
  width = nodes[ROOT].x + rightmost + spacing.margin;
}

function placeDown(shown) {
  const levels = [];
  for (const id of shown) {
    const depth = nodes[id].depth;
    levels[depth] ??= [];
    levels[depth].push(id);
  }
  let bottom = spacing.margin - spacing.drop - spacing.stub;
  for (const level of levels) {
    const tallestAnswer = Math.max(...level.map((id) => nodes[id].answer.height));
    const tallestCard = Math.max(...level.map((id) => cardOf(id).height));
    const curveEnd = bottom + spacing.drop;
    const top = curveEnd + tallestAnswer + spacing.stub;
    for (const id of level) {
      nodes[id].curveEnd = curveEnd;
      nodes[id].y = top;
    }
    bottom = top + tallestCard;
  }
  height = bottom + spacing.margin + FOLD_BUTTON_OVERHANG;
}

function edgeSvg(id) {
  const { x, y, curveEnd, edge: lineWidth, answer, parent } = nodes[id];
  const startX = nodes[parent].x;
  const startY = nodes[parent].y + cardOf(parent).height;
  const curveStart = curveEnd - spacing.drop;
  const middle = curveEnd - spacing.drop / 2;
  const path = `M${startX},${startY} V${curveStart} C${startX},${middle} ${x},${middle} ${x},${curveEnd} V${y}`;
  const answerTop = y - spacing.stub - answer.height;
  return `<path d="${path}" fill="none" stroke="#b9c1cc" stroke-width="${lineWidth}"/>
    <g class="answer" transform="translate(${x} ${answerTop})">${answer.svg}</g>`;
}

function foldButtonSvg(id) {
  const { x, y } = nodes[id];
  const centreY = y + cardOf(id).height + 4;
  const minus = "M-4 0H4";
  const plus = "M-4 0H4M0 -4V4";
  const sign = isOpen(id) ? minus : plus;
  return `<g class="fold" data-id="${id}" transform="translate(${x} ${centreY})" aria-hidden="true">
    <circle r="8" fill="#fff" stroke="#5b6573"/><path d="${sign}" stroke="#1c2430" stroke-width="1.5"/></g>`;
}

function nodeSvg(id) {
  const { x, y } = nodes[id];
  const attributes = `class="node" data-id="${id}" transform="translate(${x} ${y})" role="button" tabindex="-1"`;
  const card = cardOf(id).svg;
  if (!canFold(id)) return `<g ${attributes}>${card}</g>`;
  return `<g ${attributes} aria-expanded="${isOpen(id)}">${card}</g>${foldButtonSvg(id)}`;
}

function describeStop() {
  const stop = stops[slider.value];
  byId("stop").textContent = stop.description;
  slider.setAttribute("aria-valuetext", stop.text);
}

function draw() {
  const shown = [ROOT];
  for (const id of shown) {
    shown.push(...shownChildren(id));
  }
  placeAcross(shown);
  placeDown(shown);

  const edges = shown.slice(1).map(edgeSvg).join("");
  const cards = shown.map(nodeSvg).join("");
  tree.setAttribute("viewBox", `0 0 ${width} ${height}`);
  tree.innerHTML = edges + cards;
  for (const id of shown) {
    elementOf(id).setAttribute("aria-label", nodes[id].label);
  }
  describeStop();

  while (!shown.includes(selected)) {
    selected = nodes[selected].parent;
  }
  select(selected);
  resize();
}

function currentScale() {
  if (zoom !== null) return zoom;
  const availableWidth = byId("canvas").clientWidth - CANVAS_BORDERS;
  return Math.min(1, availableWidth / width);
}

function resize() {
  const scale = currentScale();
  tree.style.width = `${width * scale}px`;
  tree.style.height = `${height * scale}px`;
}

function setZoom(newZoom) {
  zoom = newZoom;
  resize();
}

function select(id) {
  selected = id;
  for (const element of tree.querySelectorAll(".node")) {
    const isSelected = Number(element.dataset.id) === id;
    element.classList.toggle("selected", isSelected);
    element.setAttribute("tabindex", isSelected ? 0 : -1);
  }
  byId("where").textContent = nodes[id].where;
  byId("summary").textContent = nodes[id].summary;
  byId("rivals").innerHTML = nodes[id].rivals;
}

function toggleFold(id) {
  if (folded.has(id)) {
    folded.delete(id);
  } else if (canFold(id)) {
    folded.add(id);
  }
  selected = id;
  draw();
  elementOf(id).focus();
}

function unfoldAll() {
  folded.clear();
  draw();
}

function showAsFitted() {
  slider.value = fittedStop;
  folded.clear();
  for (const [id, node] of nodes.entries()) {
    if (node.depth === initialDepth && canFold(id)) folded.add(id);
  }
  draw();
}

function onClick(event) {
  const element = event.target.closest(".node, .fold");
  if (!element) return;
  const id = Number(element.dataset.id);
  if (element.matches(".fold")) {
    toggleFold(id);
  } else {
    select(id);
  }
}

function onKeyDown(event) {
  const id = Number(event.target.dataset.id);
  if (event.key === " ") {
    event.preventDefault();
    toggleFold(id);
    return;
  }
  const siblings = id ? nodes[nodes[id].parent].children : [];
  const position = siblings.indexOf(id);
  const destinations = {
    ArrowUp: nodes[id].parent,
    ArrowDown: shownChildren(id)[0],
    ArrowLeft: siblings[position - 1],
    ArrowRight: siblings[position + 1],
    Enter: id,
  };
  if (!(event.key in destinations)) return;
  event.preventDefault();
  select(destinations[event.key] ?? id);
  elementOf(selected).focus();
}

tree.addEventListener("click", onClick);
tree.addEventListener("keydown", onKeyDown);
slider.addEventListener("input", draw);
byId("as-fitted").addEventListener("click", showAsFitted);
byId("unfold").addEventListener("click", unfoldAll);
byId("zoom-in").addEventListener("click", () => setZoom(currentScale() * ZOOM_STEP));
byId("zoom-out").addEventListener("click", () => setZoom(currentScale() / ZOOM_STEP));
byId("zoom-fit").addEventListener("click", () => setZoom(null));
addEventListener("resize", resize);
byId("explorer").hidden = false;
showAsFitted();
