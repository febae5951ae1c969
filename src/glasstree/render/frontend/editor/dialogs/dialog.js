// A dialog with a form. The browser keeps the focus inside it, closes it on Escape, and gives the focus back.

import { button, html } from "../../shared/dom.js";
import { tr } from "../../shared/language.js";

/** @import { Child } from "../../shared/dom.js" */

/**
 * @param {string} title
 * @param {Child[]} content
 * @param {{ label: string, act: () => void }} [submit] without it, the dialog can only be closed
 */
export function dialog(title, content, submit) {
  const close = button(submit ? tr("Cancel") : tr("Close"), () => element.close());
  const confirm = submit && html("button", { type: "submit", class: "primary" }, submit.label);
  const form = html("form", {}, html("h3", {}, title), ...content, html("div", { class: "row" }, confirm, close));
  const element = html("dialog", { "aria-label": title }, form);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    element.close();
    submit?.act();
  });
  element.addEventListener("close", () => element.remove());
  return element;
}

/**
 * A check box or a radio button, with its label after it.
 * @param {HTMLInputElement} input
 * @param {string} label
 */
export function choice(input, label) {
  return html("label", { class: "choice" }, input, label);
}
