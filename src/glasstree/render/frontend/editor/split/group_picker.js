// The control that puts a category in a group: a row of numbered buttons, or a field if there are many groups.

import { button, fill, focusedElement, html, setAttributes } from "../../shared/dom.js";
import { tr } from "../../shared/language.js";

const MOST_BUTTONS = 4; // besides the one for a new group

/** Groups are numbered from 1. The number after the last stands for a new group, and 0 for none. */
export class GroupPicker {
  /**
   * @param {string} label
   * @param {string} focusKey
   * @param {(group: number) => void} onPick
   */
  constructor(label, focusKey, onPick) {
    this.label = label;
    this.focusKey = focusKey;
    this.onPick = onPick;
    this.group = 0;
    this.nGroups = 0;
    this.isTabStop = true;
    /** @type {HTMLElement[]} */
    this.controls = [];
    this.element = html("span", { class: "split-picker" });
    this.element.addEventListener("keydown", (event) => this.pressKey(event));
  }

  get hasButtons() {
    return this.nGroups <= MOST_BUTTONS;
  }

  /** The control that takes the focus. */
  get current() {
    return this.controls[this.hasButtons ? Math.max(this.group - 1, 0) : 0];
  }

  /**
   * @param {number} group
   * @param {number} nGroups
   */
  show(group, nGroups) {
    const hadFocus = this.element.contains(focusedElement(this.element));
    const keepsControls = nGroups === this.nGroups || (!this.hasButtons && nGroups > MOST_BUTTONS);
    this.group = group;
    this.nGroups = nGroups;
    if (!keepsControls) this.build();
    this.controls.forEach((control, index) => {
      if (control instanceof HTMLInputElement) {
        control.max = String(nGroups + 1);
        control.value = group === 0 ? "" : String(group);
      } else {
        setAttributes(control, { "aria-checked": String(index + 1 === group) });
      }
      setAttributes(control, { tabindex: -1, "data-focus": control === this.current && this.focusKey });
    });
    this.setTabStop(this.isTabStop);
    if (hadFocus) this.current.focus();
  }

  /** @param {boolean} isTabStop */
  setTabStop(isTabStop) {
    this.isTabStop = isTabStop;
    this.current.tabIndex = isTabStop ? 0 : -1;
  }

  build() {
    this.controls = this.hasButtons ? this.buttons() : [this.field()];
    setAttributes(this.element, { role: this.hasButtons && "radiogroup", "aria-label": this.hasButtons && this.label });
    fill(this.element, ...this.controls);
  }

  buttons() {
    return Array.from({ length: this.nGroups + 1 }, (_, index) => {
      const number = index + 1;
      const isNew = number > this.nGroups;
      const name = isNew ? tr("A new branch") : tr("Branch {number}", { number });
      const attributes = { role: "radio", "aria-label": name, title: name };
      return button(isNew ? "+" : String(number), () => this.onPick(number), attributes);
    });
  }

  field() {
    const input = html("input", { type: "number", min: 1, "aria-label": this.label });
    input.addEventListener("change", () => {
      const number = input.valueAsNumber;
      if (Number.isInteger(number) && number >= 1) {
        this.onPick(Math.min(number, this.nGroups + 1));
      } else {
        this.show(this.group, this.nGroups);
      }
    });
    return input;
  }

  /** @param {KeyboardEvent} event */
  pressKey(event) {
    if (!this.hasButtons || event.altKey || event.ctrlKey || event.metaKey) return;
    /** @type {Record<string, number>} */
    const groupsByKey = { ArrowLeft: Math.max(this.group - 1, 1), ArrowRight: this.group + 1, "+": this.nGroups + 1 };
    const group = groupsByKey[event.key] ?? Number(event.key);
    if (event.key === "Enter") {
      event.preventDefault();
      this.element.closest("form")?.requestSubmit();
    } else if (group >= 1 && group <= this.nGroups + 1) {
      event.preventDefault();
      this.onPick(group);
    }
  }
}
