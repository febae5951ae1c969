// A window on a large picture. It pans by the browser's own scrolling, which stays smooth and suits touch.

import { fill, html } from "../shared/dom.js";

/** @typedef {{ x: number, y: number }} Point */
/** @typedef {{ left: number, top: number, width: number, height: number }} Box */

const MIN_SCALE = 0.08; // below it nothing could be made out
const MAX_SCALE = 3;
const MIN_DRAG = 4; // in pixels; less is a click
const ZOOM_PER_WHEEL_PIXEL = 0.003;
const MAX_WHEEL_PIXELS = 100;
const REVEAL_MARGIN = 36;

export class Viewport {
  constructor() {
    this.stage = html("div", { class: "stage" });
    // Without a tabindex, Firefox would stop at it on the way to the nodes.
    this.element = html("div", { class: "viewport", tabindex: -1 }, this.stage);
    this.scale = 1;
    this.size = { width: 1, height: 1 };
    this.element.addEventListener("wheel", (event) => this.#zoomByWheel(event), { passive: false });
    this.element.addEventListener("pointerdown", (event) => this.#panByDragging(event));
  }

  /**
   * @param {SVGSVGElement} picture
   * @param {{ width: number, height: number }} size
   */
  setPicture(picture, { width, height }) {
    this.size = { width, height };
    fill(this.stage, picture);
    this.#resize();
  }

  /** The scale at which all of the picture is in view. */
  fittingScale() {
    const { offsetWidth, offsetHeight } = this.element;
    return Math.min(1, (offsetWidth - 2) / this.size.width, (offsetHeight - 2) / this.size.height);
  }

  /**
   * Change the scale, and keep what is at a point of the window there.
   * @param {number} scale
   * @param {Point} [anchor] by default the middle
   */
  zoomTo(scale, anchor = { x: this.element.clientWidth / 2, y: this.element.clientHeight / 2 }) {
    const point = this.toPicture(anchor);
    this.scale = Math.min(Math.max(scale, Math.min(this.fittingScale(), 0.5), MIN_SCALE), MAX_SCALE);
    this.#resize();
    this.moveTo(point, anchor);
  }

  /**
   * Scroll a point of the picture to a point of the window, as nearly as the edges allow.
   * @param {Point} point
   * @param {Point} target
   */
  moveTo(point, target) {
    const now = this.toWindow(point);
    this.element.scrollBy(now.x - target.x, now.y - target.y);
  }

  /**
   * Scroll no more than it takes to bring a part of the picture into view.
   * @param {Box} box
   */
  reveal({ left, top, width, height }) {
    const start = this.toWindow({ x: left, y: top });
    const end = this.toWindow({ x: left + width, y: top + height });
    const { clientWidth, clientHeight } = this.element;
    this.element.scrollBy(overhang(start.x, end.x, clientWidth), overhang(start.y, end.y, clientHeight));
  }

  /** @param {Point} point */
  toWindow({ x, y }) {
    const origin = this.#origin();
    return { x: origin.x + x * this.scale, y: origin.y + y * this.scale };
  }

  /** @param {Point} point */
  toPicture({ x, y }) {
    const origin = this.#origin();
    return { x: (x - origin.x) / this.scale, y: (y - origin.y) / this.scale };
  }

  #origin() {
    const stage = this.stage.getBoundingClientRect();
    const frame = this.element.getBoundingClientRect();
    return { x: stage.left - frame.left, y: stage.top - frame.top };
  }

  #resize() {
    this.stage.style.width = `${this.size.width * this.scale}px`;
    this.stage.style.height = `${this.size.height * this.scale}px`;
  }

  /**
   * A pinch on a touchpad also comes as a wheel with the control key.
   * @param {WheelEvent} event
   */
  #zoomByWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const frame = this.element.getBoundingClientRect();
    const pixels = Math.min(Math.max(event.deltaY, -MAX_WHEEL_PIXELS), MAX_WHEEL_PIXELS);
    const anchor = { x: event.clientX - frame.left, y: event.clientY - frame.top };
    this.zoomTo(this.scale * Math.exp(-pixels * ZOOM_PER_WHEEL_PIXEL), anchor);
  }

  /** @param {PointerEvent} start */
  #panByDragging(start) {
    const { element } = this;
    const isOnScrollbar =
      start.target === element && (start.offsetX > element.clientWidth || start.offsetY > element.clientHeight);
    if (start.pointerType !== "mouse" || start.button !== 0 || isOnScrollbar) return;
    const { scrollLeft, scrollTop } = element;
    const dragging = new AbortController();
    /** @param {PointerEvent} event */
    const follow = (event) => {
      const x = event.clientX - start.clientX;
      const y = event.clientY - start.clientY;
      if (!event.buttons) return dragging.abort();
      if (Math.hypot(x, y) < MIN_DRAG && !element.hasPointerCapture(event.pointerId)) return;
      element.setPointerCapture(event.pointerId); // which also keeps the click at the end from the node below
      element.scrollTo(scrollLeft - x, scrollTop - y);
    };
    element.addEventListener("pointermove", follow, { signal: dragging.signal });
    element.addEventListener("pointerup", () => dragging.abort(), { signal: dragging.signal });
  }
}

/**
 * How far to scroll along one axis so that a stretch is in a window of this length. Its start matters most.
 * @param {number} start
 * @param {number} end
 * @param {number} length
 */
function overhang(start, end, length) {
  return Math.min(start - REVEAL_MARGIN, Math.max(end + REVEAL_MARGIN - length, 0));
}
