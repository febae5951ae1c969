// The editor as a notebook's widget. Requests go to the kernel as messages, and widget.py answers them.

import { html } from "../shared/dom.js";
import { mountEditor } from "./editor.js";

/**
 * The part of anywidget's model that is used here.
 * @typedef {object} Model
 * @property {(name: string) => string} get
 * @property {(message: object) => void} send
 * @property {(event: string, listener: (message: Reply) => void) => void} on
 * @property {(event: string, listener: (message: Reply) => void) => void} off
 */
/** @typedef {{ view: string, id: number, answer: string | null }} Reply The answer is JSON, or null if Python failed. */

const ROOT_STYLE = "height: 720px; overflow: auto; border: 1px solid var(--rule)";
const PRINTED_STYLE = "margin: 0; overflow-x: auto; font: 13px/1.3 monospace";
// Python answers a request for the status at once. Silence means that the kernel is gone, or busy with a cell.
const STATUS_TIMEOUT_MS = 10_000;
const KERNEL_LOST_EVENTS = ["comm:close", "comm_live_update"];

/**
 * The printed tree shows until Python answers, and so for good in a notebook that has no kernel.
 * @param {{ model: Model, el: HTMLElement }} widget
 */
export function render({ model, el }) {
  // Without this attribute, JupyterLab would take keys that are typed here for its own commands.
  const host = html("div", { "data-lm-suppress-shortcuts": "true" });
  const shadow = host.attachShadow({ mode: "open" });
  shadow.append(html("pre", { style: PRINTED_STYLE }, model.get("printed")));
  el.append(host);

  const channel = new Channel(model);
  const screen = new Visibility(host);
  let unmount = () => {};

  /** @param {{ op?: string }} request */
  async function send(request) {
    const isPoll = request.op === "status";
    if (isPoll) {
      await screen.untilVisible(); // a notebook may hold many editors, and each poll wakes the kernel
    }
    return JSON.parse(await channel.ask({ request: JSON.stringify(request) }, isPoll ? STATUS_TIMEOUT_MS : null));
  }

  function mount() {
    const root = html("div", { class: "glasstree", lang: model.get("language"), style: ROOT_STYLE });
    shadow.replaceChildren(html("style", {}, model.get("styles")), root);
    unmount = mountEditor(root, send);
  }

  channel.ask({ event: "shown" }, null).then(mount, () => {});
  return () => {
    unmount();
    screen.close();
    channel.close();
  };
}

/** Pairs each message with its reply. All the views of a widget hear every reply, so each has a name. */
class Channel {
  #model;
  #view = crypto.getRandomValues(new Uint32Array(4)).join("-");
  #nextId = 0;
  /** @type {Map<number, (answer: string | null) => void>} */
  #waiting = new Map();

  /** @param {Model} model */
  constructor(model) {
    this.#model = model;
    model.on("msg:custom", this.#receive);
    for (const event of KERNEL_LOST_EVENTS) {
      model.on(event, this.#giveUp);
    }
  }

  /**
   * @param {object} message
   * @param {number | null} timeoutMs
   * @returns {Promise<string>}
   */
  ask(message, timeoutMs) {
    const id = this.#nextId++;
    return new Promise((resolve, reject) => {
      this.#model.send({ ...message, view: this.#view, id });
      const timer = timeoutMs === null ? undefined : setTimeout(() => this.#waiting.get(id)?.(null), timeoutMs);
      this.#waiting.set(id, (answer) => {
        clearTimeout(timer);
        this.#waiting.delete(id);
        if (answer === null) {
          reject(new Error("no answer from the kernel"));
        } else {
          resolve(answer);
        }
      });
    });
  }

  close() {
    this.#model.off("msg:custom", this.#receive);
    for (const event of KERNEL_LOST_EVENTS) {
      this.#model.off(event, this.#giveUp);
    }
    try {
      this.#model.send({ event: "removed", view: this.#view });
    } catch {
      // The kernel has gone, and the draft with it.
    }
  }

  /** @param {Reply} reply */
  #receive = (reply) => {
    if (reply.view === this.#view) {
      this.#waiting.get(reply.id)?.(reply.answer);
    }
  };

  #giveUp = () => {
    for (const settle of [...this.#waiting.values()]) {
      settle(null);
    }
  };
}

/** Knows whether any of an element is on the screen. */
class Visibility {
  #isVisible = true;
  /** @type {(() => void)[]} */
  #waiting = [];
  #observer = new IntersectionObserver((entries) => {
    this.#isVisible = entries.at(-1)?.isIntersecting ?? true;
    if (this.#isVisible) {
      for (const resume of this.#waiting.splice(0)) {
        resume();
      }
    }
  });

  /** @param {Element} element */
  constructor(element) {
    this.#observer.observe(element);
  }

  /** @returns {Promise<void>} */
  untilVisible() {
    return this.#isVisible ? Promise.resolve() : new Promise((resolve) => this.#waiting.push(resolve));
  }

  close() {
    this.#observer.disconnect();
  }
}
