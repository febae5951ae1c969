// A small map of a tree that does not fit its window. A click or a drag on it moves the window.

import { html, setAttributes, svg } from "../shared/dom.js";

/** @import { Outline } from "./drawing.js" */
/** @import { Layout } from "./layout.js" */
/** @import { Viewport } from "./viewport.js" */

export class Overview {
  /** @param {Viewport} viewport */
  constructor(viewport) {
    this.viewport = viewport;
    this.branches = svg("path", { class: "branches" });
    this.frame = svg("rect", { class: "frame" });
    this.map = svg("svg", { preserveAspectRatio: "none" }, this.branches, this.frame);
    this.element = html("div", { class: "overview", "aria-hidden": "true", hidden: true }, this.map);

    viewport.element.addEventListener("scroll", () => this.#follow(), { passive: true });
    const observer = new ResizeObserver(() => this.#follow());
    observer.observe(viewport.element);
    observer.observe(viewport.stage);
    this.element.addEventListener("pointerdown", (event) => {
      this.element.setPointerCapture(event.pointerId);
      this.#moveTo(event);
    });
    this.element.addEventListener("pointermove", (event) => {
      if (this.element.hasPointerCapture(event.pointerId)) this.#moveTo(event);
    });
  }

  /**
   * @param {Outline} outline
   * @param {Layout} layout
   */
  draw(outline, { positions, width, height }) {
    const lines = [];
    for (const [place, { x, y }] of positions) {
      const parent = positions.get(outline.parents[place]);
      if (parent) lines.push(`M${parent.x} ${parent.y}L${x} ${y}`);
    }
    setAttributes(this.branches, { d: lines.join("") });
    setAttributes(this.map, { viewBox: `0 0 ${width} ${height}` });
  }

  #follow() {
    const { clientWidth, clientHeight, scrollWidth, scrollHeight } = this.viewport.element;
    const { scale } = this.viewport;
    const isMostlyInView = clientWidth * clientHeight >= 0.8 * scrollWidth * scrollHeight;
    this.element.hidden = isMostlyInView;
    if (isMostlyInView) return;
    const corner = this.viewport.toPicture({ x: 0, y: 0 });
    setAttributes(this.frame, { ...corner, width: clientWidth / scale, height: clientHeight / scale });
  }

  /** @param {PointerEvent} event */
  #moveTo(event) {
    const box = this.map.getBoundingClientRect();
    const { size, element } = this.viewport;
    const x = ((event.clientX - box.left) / box.width) * size.width;
    const y = ((event.clientY - box.top) / box.height) * size.height;
    this.viewport.moveTo({ x, y }, { x: element.clientWidth / 2, y: element.clientHeight / 2 });
  }
}
