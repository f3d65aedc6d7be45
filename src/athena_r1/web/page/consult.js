// One thread. All that is shown comes from the server, so a reload only draws it again.
import { answerCard, comparison, furtherEvidence, openerOf, prose } from "./answer.js";
import { Events, get, pageOf, post, route } from "./api.js";
import { Case } from "./case.js";
import { coverageGrid } from "./coverage.js";
import { $, announce, attempt, button, fill, h } from "./dom.js";
import { showFork } from "./fork.js";
import { Notes } from "./notes.js";
import { Outdated } from "./outdated.js";
import { pendingCard } from "./pending.js";
import { saveRecord, showReport } from "./report.js";
import { REJECTED, STATUSES, badge } from "./terms.js";
import { Trace } from "./trace.js";

const NEAR_THE_END = 160; // pixels
const LONG_QUESTION = 200; // characters
const PAUSING = "Pausing after this step…";
const ALREADY_DECIDED = "Already decided, in another window or by someone else. Your response was not used. This is where the consult stands now.";

export function showThread(id) {
  $("thread").hidden = false;
  new Consult(id).follow();
}

const isFinished = (status) => status === "answered" || status === "insufficient_evidence";
// A run in which every source failed has ended, and has no step left to resume.
const hasEnded = ({ status, error }) => isFinished(status) || (status === "failed" && !error);
const isRejected = ({ status, gaps }) => status === "insufficient_evidence" && gaps.some((gap) => gap.rejected);
const isUnderstood = ({ kind }) => kind === "understood";
const isTyping = () => document.activeElement.value && document.activeElement.matches("textarea, input");

function showCoverage() {
  const grid = document.querySelector(".coverage");
  grid.querySelector("[tabindex='0']").focus({ preventScroll: true });
  grid.scrollIntoView();
}

class Consult {
  #trace = new Trace($("rounds"));
  #answered = null; // the latest question and its result, until a follow-up replaces them
  #status = null;
  #lastEvent = null;
  #hasResumed = false; // and no round has started since
  #forkedFrom = null;
  #isForkedQuestion = false; // the latest question is the one that this fork answered again
  #isFollowing = false;
  #mayHaveMoved = false;
  #remark = null; // on this window's last response, until its next

  constructor(id) {
    this.id = id;
    const catchUp = () => {
      this.#remark = null;
      this.case.refresh();
      this.follow();
    };
    this.case = new Case(id, catchUp);
    this.notes = new Notes(id, () => this.case.refresh(), catchUp);
    const hasChanged = async () => (await this.events.hasNews()) || (!isFinished(this.#status) && this.case.hasNewNotes());
    this.outdated = new Outdated(hasChanged, catchUp);
    this.events = new Events(id, (event) => this.#hear(event), (connected) => {
      if (connected) this.#trace.rewind();
      fill($("thread-alert"), !connected && "The connection to the server was lost. Trying again…");
    });
  }

  /** Follow the thread until it stops running, and then show how it stopped. */
  async follow() {
    this.#mayHaveMoved = true;
    if (this.#isFollowing) return;
    this.#isFollowing = true;
    this.outdated.stop();
    try {
      while (this.#mayHaveMoved) {
        this.#mayHaveMoved = false;
        await this.#showStopped(await this.#untilStopped());
      }
      this.outdated.start();
    } catch (error) {
      fill($("thread-alert"), `${error.message} `, button("Try again", () => location.reload(), "cite"));
      $("trace").hidden = !$("rounds").firstChild;
    }
    this.#isFollowing = false;
  }

  async #untilStopped() {
    let thread = await get(route(this.id));
    do {
      this.#showQuestion(thread);
      await this.case.refresh();
      if (thread.status === "running") this.#showRunning();
      await this.events.follow();
      this.#trace.stop();
      thread = await get(route(this.id));
    } while (thread.status === "running");
    this.#showQuestion(thread);
    if (this.#status === "running") await this.case.refresh();
    return thread;
  }

  #hear(event) {
    const { scrollHeight, scrollTop, clientHeight } = document.documentElement;
    if (event.type === "question") this.#beginQuestion(event.content);
    else if (event.type === "note") this.case.hear(event.metadata.key);
    else if (event.type === "resumed") this.#isForkedQuestion ||= event.metadata.forked_from === this.#forkedFrom;
    else if (event.type === "final_answer" && !event.agent_level) {
      this.#answered = { question: $("asked").textContent, result: event.metadata.result };
    }
    // By now a reply is stored, and has changed the patient.
    if (event.type === "round_start" && this.#hasResumed && this.#status === "running") this.case.refresh();
    this.#hasResumed = event.type === "resumed" || (this.#hasResumed && event.type !== "round_start");
    this.#lastEvent = event.type;
    this.#trace.add(event);
    if (event.type !== "writing") fill($("trace-summary"), this.#trace.summary);
    const following = scrollHeight - scrollTop - clientHeight < NEAR_THE_END;
    if (following && this.#status === "running") scrollTo(0, document.documentElement.scrollHeight);
  }

  #beginQuestion(text) {
    if (this.#answered) {
      const { question, result } = this.#answered;
      const summary = h("summary", h("h2", "Earlier"), h("span.aside", question));
      const body = h("div", prose(result));
      $("earlier").append(h("details.card", summary, body));
      if (this.#isForkedQuestion) this.#comparison(result).then((both) => both && fill(body, both));
    }
    this.#isForkedQuestion = false;
    this.#answered = null;
    this.#trace = new Trace($("rounds"));
    fill($("asked"), text);
  }

  #showQuestion({ question, options, forked_from }) {
    this.notes.options = options;
    this.#forkedFrom = forked_from;
    fill($("asked"), question).classList.toggle("long", question.length > LONG_QUESTION);
    fill($("lineage"), forked_from && ["A fork of ", h("a", { href: pageOf(forked_from) }, "an earlier consult"), "."]);
  }

  #showStatus(status, facts, actions, term = STATUSES[status]) {
    this.#status = $("thread").dataset.status = status;
    fill($("status"), badge(term));
    fill($("facts"), facts);
    fill($("actions"), actions);
    // The question stays out of the title, which browsers keep in their history.
    document.title = `${term.label} · athena-r1`;
    announce(term.label);
  }

  #showRunning() {
    const pause = async () => {
      await post(route(this.id, "pause"));
      if (this.#status === "running") fill($("facts"), PAUSING);
    };
    this.#showStatus("running", this.case.isPausing && PAUSING, button("Pause", attempt($("thread-alert"), pause)));
    this.notes.finished = false;
    fill($("outcome"), this.#remark);
    $("trace").open = true;
  }

  async #showStopped(thread) {
    const { status, result } = thread;
    const watched = this.#status === "running";
    const outcome = isFinished(status) ? await this.#answer(thread) : this.#interruption(thread);
    const facts = result.backend === "quotes" ? "No language model: quotations only" : `Written by a language model (${result.backend} backend)`;
    const actions = [
      result.coverage.length && button("Coverage", showCoverage),
      isFinished(status) && button("Detailed report", () => showReport(result)),
      result.rounds_used && button("Fork", () => showFork(this.id, result.rounds_used)),
      button("Export", attempt($("thread-alert"), () => saveRecord(this.id))),
    ];
    this.#showStatus(status, facts, actions, isRejected(result) ? REJECTED : STATUSES[status]);
    this.notes.finished = hasEnded(thread);
    $("trace").open = !isFinished(status);
    const card = fill($("outcome"), outcome).querySelector(".card");
    if (this.#remark) card.querySelector("header").after(this.#remark);
    if (isFinished(status) && !watched && !this.#remark) return;
    (isFinished(status) ? card.closest(".work") : card).scrollIntoView();
    card.tabIndex = -1;
    if (!isTyping()) (card.querySelector("#reply") ?? card).focus({ preventScroll: true });
  }

  /** Nothing, if the original was deleted or has no answer to that question. */
  async #comparison(result) {
    const original = await get(route(this.id, "original")).catch(() => null);
    return original && comparison(original, result);
  }

  async #answer({ result }) {
    return [
      (this.#isForkedQuestion && (await this.#comparison(result))) ||
        answerCard("Answer", result, result.blocks.filter((block) => !isUnderstood(block))),
      furtherEvidence(result),
      coverageGrid(result, openerOf(result)),
    ];
  }

  #interruption(thread) {
    const { question, options, result } = thread;
    const goOn = async (path, body) => {
      this.#remark = await post(path, body).then(
        () => null,
        (error) => {
          if (error.status !== 409) throw error;
          return h("p.remark.decided", { role: "alert" }, ALREADY_DECIDED);
        },
      );
      this.case.isPausing = false;
      this.#showRunning();
      this.follow();
    };
    const resume = (body) => goOn(route(this.id, "resume"), body);
    if (result.pending) return pendingCard(result, resume);
    const failed = result.status === "failed";
    const [label, action] = hasEnded(thread)
      ? ["Ask again", () => goOn("/threads", { question, options, thread_id: this.id })]
      : ["Resume", () => resume({})];
    const paused = this.#lastEvent === "paused";
    const cause = paused ? "" : "The server stopped, or met a fault that its log names. ";
    return h(
      `section.card.stopped.${result.status}`,
      h("header", h("h2", `The consult ${failed ? "failed" : paused ? "is paused" : "was cut short"}`)),
      failed ? prose(result) : h("p", cause, "There is no answer yet. Every finished step is kept."),
      h("div.row", button(label, attempt($("thread-alert"), action), "primary")),
    );
  }
}
