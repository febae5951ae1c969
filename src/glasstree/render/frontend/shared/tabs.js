// Panels of which one shows at a time.

import { button, html, setAttributes } from "./dom.js";

/**
 * @typedef {object} Tab
 * @property {string} name
 * @property {string} label
 * @property {HTMLElement} content
 */

/**
 * @param {Tab[]} entries
 * @param {(name: string) => void} [onShown]
 */
export function tabs(entries, onShown = () => {}) {
  const handles = entries.map(({ name, label }) => button(label, () => show(name), { role: "tab", "data-tab": name }));
  const panels = entries.map(({ label, content }) => html("div", { role: "tabpanel", "aria-label": label }, content));
  const list = html("div", { role: "tablist" }, ...handles);
  let shown = "";

  /** @param {string} name */
  function show(name) {
    if (name === shown) return;
    const isFirst = shown === "";
    shown = name;
    for (const [place, entry] of entries.entries()) {
      const isShown = entry.name === name;
      setAttributes(handles[place], { "aria-selected": String(isShown), tabindex: isShown ? 0 : -1 });
      panels[place].hidden = !isShown;
    }
    if (!isFirst) onShown(name);
  }

  list.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const next = (entries.findIndex(({ name }) => name === shown) + step + entries.length) % entries.length;
    show(entries[next].name);
    handles[next].focus();
  });

  show(entries[0].name);
  return { element: html("div", { class: "tabs" }, list, ...panels), show, shown: () => shown };
}
