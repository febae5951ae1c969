// What the editor has to say: refusals and warnings, a standing problem, and the progress of long work.

import { button, fill, focusedElement, html, setAttributes } from "../shared/dom.js";
import { tr } from "../shared/language.js";

/** @import { Status } from "./state.js" */

export class Messages {
  /**
   * @param {() => void} onCancel
   * @param {() => void} takeFocus called when a message that has the focus goes away
   */
  constructor(onCancel, takeFocus) {
    this.takeFocus = takeFocus;
    this.banner = html("p", { class: "banner", role: "alert", hidden: true });
    this.notices = html("div", { class: "notices", role: "alert" });
    this.activity = html("span");
    this.bar = html("progress", { "aria-label": tr("Progress") });
    const cancel = button(tr("Cancel"), onCancel, { id: "cancel" });
    this.work = html("div", { class: "notice work", role: "status", hidden: true }, this.activity, this.bar, cancel);
    this.element = html("div", { class: "messages" }, this.work, this.notices);
  }

  /**
   * These stay until the next edit, or until they are closed.
   * @param {string[]} texts
   * @param {"refusal" | "warning" | "remark"} kind
   */
  tell(texts, kind) {
    const notices = texts.map((text) => {
      const notice = html("div", { class: `notice ${kind}` }, html("span", {}, text));
      notice.append(button("×", () => this.#remove(notice), { class: "link", "aria-label": tr("Close") }));
      return notice;
    });
    fill(this.notices, ...notices);
  }

  /** @param {HTMLElement} notice */
  #remove(notice) {
    notice.remove();
    this.takeFocus();
  }

  /** @param {string | null} text of a problem that lasts, such as a file that cannot be written */
  setProblem(text) {
    this.banner.hidden = text === null;
    if (this.banner.textContent !== (text ?? "")) this.banner.textContent = text;
  }

  /** @param {Status["work"]} work */
  setWork(work) {
    if (work === null && this.work.contains(focusedElement(this.work))) this.takeFocus();
    this.work.hidden = work === null;
    if (work === null) return;
    this.activity.textContent = work.text;
    setAttributes(this.bar, { value: work.done || null });
  }
}
