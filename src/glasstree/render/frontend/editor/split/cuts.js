// The cuts of a split. Each has a slider on the histogram, and a field in which it can be typed exactly.

import { button, fill, html, setAttributes } from "../../shared/dom.js";
import { tr } from "../../shared/language.js";
import { axisLength, placeOfCut } from "./axis.js";
import { followDrags } from "./dragging.js";
import { percent } from "./figures.js";
import { histogram } from "./histogram.js";

/** @typedef {import("./axis.js").Stop} Stop */
/** @typedef {import("./form.js").TestEditor} TestEditor */

/**
 * @typedef {object} Cut Its text is that of its field.
 * @property {number | null} value what Python last read there, which only decides where the slider is drawn
 * @property {HTMLInputElement} input
 * @property {HTMLElement} slider
 */

/** @type {Record<string, number>} */
const STEPS_BY_KEY = {
  ArrowRight: 1,
  ArrowUp: 1,
  ArrowLeft: -1,
  ArrowDown: -1,
  PageUp: 10,
  PageDown: -10,
  End: Infinity,
  Home: -Infinity,
};

/** @implements {TestEditor} */
export class CutEditor {
  /**
   * @param {import("./form.js").ColumnChart} chart
   * @param {Stop[]} start
   * @param {import("./form.js").OnChange} onChange
   */
  constructor(chart, start, onChange) {
    const { distribution } = chart;
    this.onChange = onChange;
    this.axis = distribution?.axis ?? null;
    this.stops = (this.axis?.stops ?? []).map((stop) => ({ ...stop, place: this.placeOf(stop.value) }));
    this.leastCuts = distribution !== null && distribution.missing.rows > 0 ? 0 : 1;
    this.cuts = start.map((stop) => this.newCut(stop));
    this.sliders = html("div", { class: "split-sliders" });
    this.fields = html("div", { class: "row split-cuts" });
    this.addButton = button(tr("Add a cut"), () => this.add(), { "data-focus": "split-add-cut" });
    this.element = html("div", {}, this.fields);

    if (distribution !== null && this.axis !== null) {
      const { element, plot } = histogram(distribution, this.axis, chart.target);
      plot.append(this.sliders);
      followDrags(plot, (place, target) => this.startDrag(place, target));
      this.element.prepend(element, this.axis.note && html("p", { class: "split-axis-note" }, this.axis.note));
    }
    this.drawCuts();
  }

  test() {
    return { cuts: this.cuts.map((cut) => cut.input.value) };
  }

  branchNumbers() {
    return Array.from({ length: this.cuts.length + 1 }, (_, branch) => branch + 1);
  }

  /** @param {import("./previews.js").Preview} preview of the cuts as they are now */
  show(preview) {
    this.cuts.forEach((cut, number) => {
      cut.value = preview.cuts[number];
      this.drawSlider(cut);
    });
  }

  // Places, as shares of the axis.

  /** @param {number} value */
  placeOf(value) {
    return this.axis === null ? 0 : placeOfCut(this.axis, value) / (axisLength(this.axis) || 1);
  }

  /** @param {Cut[]} cuts */
  placesOf(cuts) {
    return cuts.flatMap((cut) => (cut.value === null ? [] : [this.placeOf(cut.value)]));
  }

  /**
   * The stops that a cut can move to without reaching another cut.
   * @param {Cut} cut
   */
  freeStops(cut) {
    const own = cut.value ?? 0;
    const below = this.placesOf(this.cuts.filter((other) => other.value !== null && other.value < own));
    const above = this.placesOf(this.cuts.filter((other) => other.value !== null && other.value > own));
    return this.stopsBetween(Math.max(...below), Math.min(...above));
  }

  /**
   * @param {number} low
   * @param {number} high
   */
  stopsBetween(low, high) {
    return this.stops.filter(({ place }) => low < place && place < high);
  }

  /**
   * The number of the branch that ends at a cut.
   * @param {Cut} cut
   */
  branchBelow(cut) {
    return 1 + this.cuts.filter((other) => (other.value ?? Infinity) < (cut.value ?? Infinity)).length;
  }

  // Moving.

  /**
   * @param {Cut} cut
   * @param {Stop | undefined} stop
   */
  move(cut, stop) {
    if (stop === undefined || stop.text === cut.input.value) return;
    cut.value = stop.value;
    cut.input.value = stop.text;
    this.drawSlider(cut);
    this.onChange();
  }

  /**
   * @param {number} pressedPlace
   * @param {EventTarget | null} target
   */
  startDrag(pressedPlace, target) {
    const drawn = this.cuts.flatMap((cut) => (cut.value === null ? [] : [{ cut, place: this.placeOf(cut.value) }]));
    const cut = nearest(drawn, pressedPlace)?.cut;
    if (cut === undefined) return null;
    const isOnSlider = this.cuts.some(({ slider }) => slider === target);
    return (/** @type {number} */ place, /** @type {boolean} */ isClick) => {
      cut.slider.focus({ preventScroll: true });
      if (!isClick || !isOnSlider) this.move(cut, nearest(this.freeStops(cut), place));
    };
  }

  /**
   * @param {Cut} cut
   * @param {KeyboardEvent} event
   */
  pressKey(cut, event) {
    if (event.key === "Enter") cut.input.form?.requestSubmit();
    const nSteps = STEPS_BY_KEY[event.key];
    if (nSteps === undefined || cut.value === null || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const own = this.placeOf(cut.value);
    const ahead = this.freeStops(cut).filter(({ place }) => (nSteps > 0 ? place > own : place < own));
    if (nSteps < 0) ahead.reverse();
    this.move(cut, ahead[Math.min(Math.abs(nSteps), ahead.length) - 1]);
  }

  // Adding and removing.

  /** The new cut halves the range with the most stops. If none has any, it is left for the user to type. */
  add() {
    const ends = [-Infinity, ...this.placesOf(this.cuts).sort((a, b) => a - b), Infinity];
    const ranges = ends.slice(1).map((high, range) => this.stopsBetween(ends[range], high));
    const widest = ranges.reduce((most, stops) => (stops.length > most.length ? stops : most));
    const cut = this.newCut(widest[Math.floor(widest.length / 2)] ?? { value: null, text: "" });
    const divided = this.branchBelow(cut);
    this.cuts.splice(divided - 1, 0, cut);
    this.drawCuts();
    cut.input.focus();
    cut.input.select();
    this.onChange((number) => (number > divided ? number + 1 : number));
  }

  /** @param {Cut} cut */
  remove(cut) {
    const joined = this.branchBelow(cut);
    this.cuts = this.cuts.filter((other) => other !== cut);
    this.drawCuts();
    this.addButton.focus();
    this.onChange((number) => (number > joined ? number - 1 : number));
  }

  // Drawing.

  /** @param {{ value: number | null, text: string }} stop */
  newCut({ value, text }) {
    const input = html("input", { type: "text", value: text, autocomplete: "off", spellcheck: "false" });
    const slider = html("div", { class: "split-slider", role: "slider", tabindex: 0 });
    const cut = { value, input, slider };
    input.addEventListener("input", () => {
      this.drawSlider(cut);
      this.onChange();
    });
    slider.addEventListener("keydown", (event) => this.pressKey(cut, event));
    return cut;
  }

  drawCuts() {
    const fields = this.cuts.map((cut, index) => {
      const number = index + 1;
      const label = tr("Cut {number}", { number });
      setAttributes(cut.input, { "aria-label": label, "data-focus": `split-cut-${number}` });
      setAttributes(cut.slider, { "aria-label": label, "data-focus": `split-slider-${number}` });
      this.drawSlider(cut);
      const removal = tr("Remove cut {number}", { number });
      const attributes = { "aria-label": removal, title: removal, "data-focus": `split-remove-${number}` };
      const remover = this.cuts.length > this.leastCuts && button("×", () => this.remove(cut), attributes);
      return html("span", { class: "split-cut" }, cut.input, remover);
    });
    const mayAdd = this.axis !== null || fields.length === 0; // a sum has a single cut
    const label = fields.length > 0 && html("span", { class: "faint" }, tr("Cut at"));
    fill(this.fields, label, ...fields, mayAdd && this.addButton);
    fill(this.sliders, ...this.cuts.map((cut) => cut.slider));
  }

  /** @param {Cut} cut */
  drawSlider({ value, input, slider }) {
    const limits = this.axis?.limits ?? [];
    input.style.setProperty("--length", `${input.value.length}ch`);
    slider.hidden = value === null || limits.length === 0;
    if (value === null) return;
    slider.style.left = percent(this.placeOf(value));
    setAttributes(slider, {
      "aria-valuemin": Math.min(value, ...limits),
      "aria-valuemax": Math.max(value, ...limits),
      "aria-valuenow": value,
      "aria-valuetext": input.value,
    });
  }
}

/**
 * @template {{ place: number }} Item
 * @param {Item[]} items
 * @param {number} place
 */
function nearest(items, place) {
  return items.toSorted((a, b) => Math.abs(a.place - place) - Math.abs(b.place - place)).at(0);
}
