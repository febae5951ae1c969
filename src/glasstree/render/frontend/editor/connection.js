// The line to Python. It stamps requests with the revision that the page shows, and watches for news.

import { tr } from "../shared/language.js";

/** @import { Status } from "./state.js" */

/** @typedef {(request: object) => Promise<any>} Send */

const IDLE_POLL_MS = 1500;
const BUSY_POLL_MS = 300;

export class Refusal extends Error {
  /** @param {{ error: string, isStale?: boolean, isCancelled?: boolean, isUnreachable?: boolean }} answer */
  constructor(answer) {
    super(answer.error);
    this.answer = answer;
  }
}

export class Connection {
  /**
   * @param {Send} send
   * @param {(status: Status | null) => void} onStatus null if Python cannot be reached
   */
  constructor(send, onStatus) {
    this.send = send;
    this.onStatus = onStatus;
    this.revision = 0;
    this.nLongRequests = 0;
    this.isClosed = false;
    this.timer = setTimeout(() => this.#poll(), BUSY_POLL_MS);
  }

  /**
   * @param {object} request
   * @returns {Promise<{ result: any, warnings: string[] }>}
   */
  async request(request) {
    const answer = await this.send(request).catch(() => ({
      error: tr("Python cannot be reached, so this was not done."),
      isUnreachable: true,
    }));
    if ("error" in answer) throw new Refusal(answer);
    return answer;
  }

  /**
   * A request that holds only for the revision that the page shows.
   * @param {object} request
   */
  requestOfRevision(request) {
    return this.request({ ...request, revision: this.revision });
  }

  /**
   * The same, for one that may take long. Its progress is watched closely meanwhile.
   * @param {object} request
   */
  async longRequest(request) {
    this.nLongRequests++;
    this.#pollAfter(BUSY_POLL_MS);
    try {
      return await this.requestOfRevision(request);
    } finally {
      this.nLongRequests--;
    }
  }

  close() {
    this.isClosed = true;
    clearTimeout(this.timer);
  }

  /** @param {number} milliseconds */
  #pollAfter(milliseconds) {
    clearTimeout(this.timer);
    if (!this.isClosed) this.timer = setTimeout(() => this.#poll(), milliseconds);
  }

  async #poll() {
    /** @type {Status | null} */
    let status = null;
    if (!document.hidden) {
      status = await this.request({ op: "status" }).then(
        ({ result }) => result,
        () => null,
      );
      if (!this.isClosed) this.onStatus(status);
    }
    this.#pollAfter(this.nLongRequests > 0 || status?.work ? BUSY_POLL_MS : IDLE_POLL_MS);
  }
}
