/** Takes changes to the server in their order, one request at a time, until each is answered. */

import { cachedKeys } from "./figure_cache.js";

/**
 * @typedef {import("./types.js").Changes} Changes
 * @typedef {{id: string, set: Changes, live: boolean}} Request
 */

const FIRST_PATIENCE_MS = 1000;

/** @type {Promise<unknown>} */
let turn = Promise.resolve();

/**
 * The host makes one message, for one part of the page, of all that is posted before its timer fires.
 * @param {() => void} post
 */
export function postAlone(post) {
  const pause = () => new Promise((resolve) => setTimeout(resolve));
  turn = turn.then(post).then(pause, reportError);
}

export class Channel {
  /** @type {Request[]} The first is on its way. */
  requests = [];
  /** @type {(request: object) => void} */
  post = () => {};
  /** Whether the server is there and has nothing to do. A request that is still open was lost. */
  idle = () => false;
  /** @type {string[]} The names of settings, as against commands. */
  settings = [];
  patience = FIRST_PATIENCE_MS;
  sentAt = 0;
  timer = 0;

  /** Whether the scene on show is older than the controls. */
  get stale() {
    return this.requests.length > 0;
  }

  /**
   * @param {Changes} changes
   * @param {boolean} live  True in the middle of a drag.
   */
  send(changes, live) {
    const last = this.requests.slice(1).at(-1);
    if (last && this.overtakes(changes, last)) this.requests.pop();
    this.requests.push({ id: Math.random().toString(36).slice(2), set: changes, live });
    if (this.requests.length === 1) this.next();
  }

  /**
   * A new value for the same thing makes a waiting one pointless. A second click on a plot does not.
   * @param {Changes} changes
   * @param {Request} waiting
   */
  overtakes(changes, waiting) {
    const names = Object.keys(changes);
    const values = waiting.live || names.every((name) => name.includes(":") || this.settings.includes(name));
    return values && names.join() === Object.keys(waiting.set).join();
  }

  /**
   * Takes the id of the last request that a scene answers. Returns that request if it is news.
   * @param {string | null} id
   */
  answered(id) {
    if (this.requests[0]?.id !== id) return null;
    const request = this.requests.shift();
    this.next();
    return request;
  }

  /** Sends the first request. The server knows a request that it has seen, and acts on it once. */
  next(patience = FIRST_PATIENCE_MS) {
    clearTimeout(this.timer);
    if (!this.stale) return;
    this.patience = patience;
    this.sentAt = performance.now();
    const request = { ...this.requests[0], has: cachedKeys() };
    postAlone(() => this.post(request));
    this.wait();
  }

  wait() {
    this.timer = setTimeout(() => (this.idle() ? this.next(2 * this.patience) : this.wait()), this.patience);
  }
}
