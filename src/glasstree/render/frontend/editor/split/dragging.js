// Following a mouse, a pen or a finger sideways across an element.

const LEAST_DRAG = 3; // pixels. A press on a cut that hardly moves must not round that cut

/**
 * `start` is called on a press, and gives the function that is told each place that follows. Places run from 0 to 1.
 * Nothing moves on the press itself, since a finger may only mean to scroll the page.
 * @param {HTMLElement} surface
 * @param {(place: number, target: EventTarget | null) => ((place: number, isClick: boolean) => void) | null} start
 */
export function followDrags(surface, start) {
  /** @type {{ pointer: number, startX: number, hasMoved: boolean, move: (place: number, isClick: boolean) => void } | null} */
  let drag = null;

  /** @param {PointerEvent} event */
  function placeOf(event) {
    const box = surface.getBoundingClientRect();
    return (event.clientX - box.left) / box.width;
  }

  surface.addEventListener("pointerdown", (event) => {
    const move = event.isPrimary && event.button === 0 ? start(placeOf(event), event.target) : null;
    if (move === null) return;
    drag = { pointer: event.pointerId, startX: event.clientX, hasMoved: false, move };
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    if (drag?.pointer !== event.pointerId) return;
    drag.hasMoved ||= Math.abs(event.clientX - drag.startX) >= LEAST_DRAG;
    if (drag.hasMoved) drag.move(placeOf(event), false);
  });
  surface.addEventListener("pointerup", (event) => {
    if (drag?.pointer !== event.pointerId) return;
    drag.move(placeOf(event), !drag.hasMoved);
    drag = null;
  });
  surface.addEventListener("pointercancel", () => {
    drag = null;
  });
  // The browser would otherwise take the focus from what is being dragged.
  surface.addEventListener("mousedown", (event) => event.preventDefault());
}
