// The editor. It holds no model: each edit goes to Python's draft, and the page shows what comes back.

import { fill, html } from "../shared/dom.js";
import { tr } from "../shared/language.js";
import { Connection, Refusal } from "./connection.js";
import { saveFile } from "./dialogs/download.js";
import { Messages } from "./messages.js";
import { scores } from "./scores.js";
import { toolbar } from "./toolbar.js";
import { Workspace } from "./workspace.js";

/** @import { Send } from "./connection.js" */
/** @import { Commands, State, Status } from "./state.js" */

/**
 * @param {HTMLElement} root
 * @param {Send} send
 * @returns {() => void} what takes it off the page again
 */
export function mountEditor(root, send) {
  const editor = new Editor(root, send);
  return () => editor.close();
}

class Editor {
  /**
   * @param {HTMLElement} root
   * @param {Send} send
   */
  constructor(root, send) {
    this.connection = new Connection(send, (status) => this.#onStatus(status));
    /** @type {Workspace | null} */
    this.workspace = null;
    /** @type {Promise<unknown>} whatever changes the page's state waits here for its turn */
    this.queue = Promise.resolve();
    this.nQueued = 0;
    this.nForeignChanges = 0;
    this.hasUnsavedEdits = false;
    this.listening = new AbortController();
    /** @type {Promise<void>} */
    this.pointerReleased = Promise.resolve();

    /** @type {Commands} */
    this.commands = {
      edit: (edit) => this.#edit(edit),
      ask: async (request) => (await this.connection.requestOfRevision(request)).result,
      download: (request) => this.#download(request),
      save: () => this.#inTurn(() => this.#save()),
      open: (dialog) => this.element.appendChild(dialog).showModal(),
    };
    this.toolbar = toolbar(this.commands, () => /** @type {Workspace} */ (this.workspace).state);
    this.scores = html("section", { id: "scores", "aria-label": tr("Scores"), "aria-live": "polite" });
    this.messages = new Messages(
      () => this.connection.request({ op: "cancel" }).catch(() => {}),
      () => (this.workspace?.view ?? this.element).focus(),
    );
    this.element = html("div", { class: "editor", tabindex: -1 }, this.messages.banner, this.messages.element);
    this.element.addEventListener("keydown", (event) => this.#onShortcut(event));
    this.element.addEventListener("pointerdown", () => this.#watchPointer());
    // Leaving a field makes its edit, so what is being typed outlasts a reload.
    addEventListener("beforeunload", () => this.element.focus(), { signal: this.listening.signal });
    this.frame = html("div", { class: "editor-frame" }, this.element);
    fill(root, this.frame);
    this.#inTurn(() => this.#refresh());
  }

  close() {
    this.connection.close();
    this.listening.abort();
    this.frame.remove();
  }

  /**
   * Run a task after those before it, and show any refusal.
   * @param {() => Promise<void>} task
   * @returns {Promise<boolean>} whether it was done
   */
  #inTurn(task) {
    this.nQueued++;
    this.element.setAttribute("aria-busy", "true");
    const outcome = this.queue.then(async () => {
      try {
        await task();
        return true;
      } catch (error) {
        await this.#onRefusal(error);
        return false;
      } finally {
        this.messages.setWork(null);
        this.element.setAttribute("aria-busy", String(--this.nQueued > 0));
      }
    });
    this.queue = outcome.catch(() => {});
    return outcome;
  }

  /** @param {unknown} error */
  async #onRefusal(error) {
    if (!(error instanceof Refusal)) throw error;
    this.messages.tell([error.message], error.answer.isCancelled ? "remark" : "refusal");
    if (error.answer.isStale) await this.#refresh().catch(() => {});
  }

  /** @param {object} edit */
  #edit(edit) {
    const nForeignChanges = this.nForeignChanges;
    return this.#inTurn(async () => {
      if (nForeignChanges !== this.nForeignChanges) {
        throw new Refusal({
          error: tr("The tree was changed elsewhere, so this was not done. It is now shown as it is."),
        });
      }
      const { result, warnings } = await this.connection.longRequest({
        op: "edit",
        edit,
        unfolded: this.workspace?.unfolded(),
      });
      await this.#show(result);
      this.messages.tell(warnings, "warning");
    });
  }

  /** @param {object} request */
  async #download(request) {
    await this.#inTurn(async () => {
      const { result, warnings } = await this.connection.longRequest(request);
      saveFile(result);
      this.messages.tell(
        result.remark ? [result.remark, ...warnings] : warnings,
        warnings.length ? "warning" : "remark",
      );
    });
  }

  async #save() {
    const { result } = await this.connection.requestOfRevision({ op: "save" });
    this.#showFile(result);
  }

  async #refresh() {
    const { result } = await this.connection.request({ op: "state", unfolded: this.workspace?.unfolded() });
    this.nForeignChanges++;
    await this.#show(result);
  }

  /** @param {State} state */
  async #show(state) {
    await this.pointerReleased;
    this.connection.revision = state.status.revision;
    this.toolbar.show(state);
    this.#showFile(state.status);
    fill(this.scores, ...scores(state));
    if (this.workspace !== null) {
      this.workspace.show(state);
      return;
    }
    this.workspace = new Workspace(this.commands, state);
    this.element.prepend(this.toolbar.element);
    this.messages.element.before(this.scores, this.workspace.element);
    this.workspace.open();
    this.messages.tell(state.warnings, "warning");
  }

  /** @param {Status} status */
  #showFile({ file }) {
    this.hasUnsavedEdits = Boolean(file?.problem);
    this.toolbar.showFile(file);
    this.messages.setProblem(file?.problem ?? null);
  }

  /** @param {Status | null} status */
  #onStatus(status) {
    if (status === null) {
      this.messages.setProblem(
        this.hasUnsavedEdits
          ? tr(
              "Python cannot be reached, and the last edits were not saved. If the command has ended, see what it printed.",
            )
          : tr("Python cannot be reached. No edit that you see is lost. Start the editor again to go on."),
      );
      return;
    }
    this.messages.setWork(status.work);
    if (this.nQueued > 0 || status.revision < this.connection.revision) return;
    this.#showFile(status);
    if (status.revision > this.connection.revision) this.#inTurn(() => this.#refresh());
  }

  /** Leaving a field by a click makes an edit. Showing that at once would take away what is being clicked. */
  #watchPointer() {
    this.pointerReleased = new Promise((resolve) => {
      const watching = new AbortController();
      const release = () => {
        watching.abort();
        setTimeout(resolve);
      };
      // The list of a select swallows the release, but then the pointer moves on without a button.
      addEventListener("pointermove", ({ buttons }) => buttons || release(), {
        signal: watching.signal,
        capture: true,
      });
      for (const type of ["pointerup", "pointercancel", "keydown", "input"]) {
        addEventListener(type, release, { signal: watching.signal, capture: true });
      }
    });
  }

  /** @param {KeyboardEvent} event */
  #onShortcut(event) {
    const target = /** @type {Element} */ (event.target);
    if (!(event.ctrlKey || event.metaKey) || event.altKey || this.workspace === null || target.closest("dialog"))
      return;
    const key = event.key.toLowerCase();
    const isInText = target.matches("input, textarea"); // which has an undo of its own
    if (key === "s" && this.workspace.state.status.file !== null) {
      if (isInText) this.element.focus();
      this.commands.save();
    } else if ((key === "z" || key === "y") && !isInText) {
      this.toolbar.step(key === "y" || event.shiftKey ? "redo" : "undo");
    } else {
      return;
    }
    event.preventDefault();
  }
}
