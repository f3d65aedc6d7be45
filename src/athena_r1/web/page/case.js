// The side column of a thread: the notes and the patient, as the server has them now.
import { get, route } from "./api.js";
import { $, fill, h } from "./dom.js";
import { take } from "./drafts.js";
import { patientPanel, unreadWords } from "./patient.js";

export class Case {
  isPausing = false;
  #notes = [];
  #heard = new Set(); // the keys of the notes that events have reported
  #drawn = null;
  #loading = Promise.resolve();
  #isQueued = false;

  constructor(threadId, onCorrection) {
    Object.assign(this, { threadId, onCorrection });
    this.given = take(`given ${threadId}`); // the patient as typed, which the server does not keep
  }

  /** One request at a time, so that an older reply never replaces a newer one. */
  refresh() {
    if (this.#isQueued) return this.#loading;
    this.#isQueued = true;
    const load = async () => {
      this.#isQueued = false;
      // After a failure what is drawn stays, and the stream of events reports the outage.
      const current = await get(route(this.threadId, "case")).catch(() => null);
      if (current) this.#draw(current);
    };
    return (this.#loading = this.#loading.then(load));
  }

  async hasNewNotes() {
    const { notes } = await get(route(this.threadId, "case"));
    await this.#loading; // this window's own note is no news
    return notes.length > this.#notes.length;
  }

  hear(key) {
    this.#heard.add(key);
    if (this.#notes.some((note) => note.key === key)) this.#drawNotes();
    else this.refresh(); // it was sent from elsewhere
  }

  #isHeard({ key, is_heard }) {
    return is_heard || this.#heard.has(key);
  }

  #draw(current) {
    this.isPausing = current.is_pausing;
    this.#notes = current.notes;
    this.#drawNotes();
    const patient = JSON.stringify(current.patient);
    if (patient === this.#drawn) return; // or a fact would lose the focus
    this.#drawn = patient;
    fill($("understood"), patientPanel(this.threadId, current, this.onCorrection), unreadWords(current.patient, this.given));
  }

  #drawNotes() {
    const line = (note) => (this.#isHeard(note) ? h("li", note.text) : h("li.unheard", note.text, h("small", "Sent, not yet heard")));
    fill($("notes"), this.#notes.length && [h("h2.eyebrow", "Your notes"), h("ul.notes", this.#notes.map(line))]);
  }
}
