// Says when a stopped consult has been changed from elsewhere. It redraws nothing by itself,
// since a card that changed under the pointer would take a decision meant for the last one.
import { $, button, fill } from "./dom.js";

const LOOK_EVERY_MS = 5000;
const CHANGED = "This consult was changed elsewhere, so what you see is out of date. ";
const DELETED = "This consult has been deleted.";

export class Outdated {
  #watch = null; // each has its own token, so that a late reply to an earlier one is dropped
  #isLooking = false;

  constructor(hasChanged, catchUp) {
    Object.assign(this, { hasChanged, catchUp });
    const look = () => this.#look();
    setInterval(look, LOOK_EVERY_MS);
    addEventListener("focus", look);
    document.addEventListener("visibilitychange", look);
  }

  start() {
    this.#watch = Symbol();
  }

  stop() {
    this.#watch = null;
    fill($("outdated"));
  }

  async #look() {
    const watch = this.#watch;
    if (!watch || this.#isLooking || document.hidden) return;
    this.#isLooking = true;
    const news = await this.hasChanged().then(
      (hasChanged) => hasChanged && [CHANGED, button("Show the latest", this.catchUp, "cite")],
      (error) => error.status === 404 && DELETED,
    );
    this.#isLooking = false;
    if (watch !== this.#watch || !news) return;
    this.#watch = null;
    fill($("outdated"), news);
  }
}
