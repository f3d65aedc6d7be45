// The box that sends a note while the run lasts and a follow-up afterwards.
import { post, route } from "./api.js";
import { $, announce, attempt, fill } from "./dom.js";
import { keep, write } from "./drafts.js";

const WORDING = {
  note: ["Note to this consult", "Add a fact or a concern", "Send note"],
  followUp: ["Follow-up question", "Ask more about this case", "Ask"],
};

export class Notes {
  options = {}; // the thread's, which a follow-up keeps
  #finished = false;

  constructor(threadId, onNote, onFollowUp) {
    Object.assign(this, { threadId, onNote, onFollowUp });
    keep($("said"), `${threadId} said`);
    $("say").onsubmit = attempt($("say-alert"), () => this.#send($("said").value.trim()));
    $("said").onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      $("say").requestSubmit();
    };
  }

  set finished(finished) {
    this.#finished = finished;
    const [label, placeholder, action] = WORDING[finished ? "followUp" : "note"];
    fill($("say-label"), label);
    fill($("say-button"), action);
    $("said").placeholder = placeholder;
    $("say").hidden = false;
  }

  async #send(text) {
    if (this.#finished) {
      await post("/threads", { question: text, thread_id: this.threadId, options: this.options });
      this.onFollowUp();
    } else {
      await post(route(this.threadId, "notes"), { text }).catch((error) => {
        if (error.status !== 409) throw error;
        throw new Error("The consult finished before this note arrived. Send it again as a follow-up.");
      });
      this.onNote();
      announce("Note sent.");
    }
    // Whatever was typed while the request was under way stays.
    write($("said"), $("said").value.replace(text, "").trim());
  }
}
