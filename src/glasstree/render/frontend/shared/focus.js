// Keeping the keyboard's place while a part of the page is made anew.

import { focusedElement } from "./dom.js";

/**
 * Run `rebuild`, and if it removed the focused control, focus the new one with the same `data-focus`.
 * @param {HTMLElement} area
 * @param {() => void} rebuild
 * @param {() => void} otherwise called if there is no such control any more
 */
export function keepingFocus(area, rebuild, otherwise) {
  const focused = focusedElement(area);
  const wasInside = area.contains(focused);
  rebuild();
  if (!wasInside || focused === null || focused.isConnected) return;
  const key = focused.getAttribute("data-focus");
  const successor = [...area.querySelectorAll("[data-focus]")].find(
    (other) => other.getAttribute("data-focus") === key,
  );
  if (successor instanceof HTMLElement || successor instanceof SVGElement) successor.focus({ preventScroll: true });
  if (!area.contains(focusedElement(area))) otherwise();
}
