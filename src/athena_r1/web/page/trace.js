// The trace, grown one event at a time. Each sub-agent is a column inside its parent's round.
import { count, fill, h } from "./dom.js";
import { OUTCOMES, REJECTED, STATUSES, badge, toolTitle } from "./terms.js";
import { Writing } from "./writing.js";

const DONE = { sign: "•", label: "Done", tone: "plain" };
const FOUND = { sign: "", tone: "plain" };
const UNFINISHED = "the model did not finish it";

export class Trace {
  #agents = new Map();
  #lookups = 0;

  constructor(list) {
    this.#agents.set("main", { list: fill(list), calls: new Map() });
  }

  get summary() {
    const branches = this.#agents.size - 1;
    const parts = [
      count(this.#agents.get("main").number ?? 0, "round"),
      branches && `${branches} ${branches === 1 ? "branch" : "branches"}`,
      count(this.#lookups, "look-up"),
    ];
    return parts.filter(Boolean).join(" · ");
  }

  add(event) {
    if (event.type === "subagent_start") return this.#branch(event);
    const agent = this.#agents.get(event.agent_id);
    if (!agent) return;
    if (event.type === "writing") return this.#write(agent, event);
    this.#settle(agent, event);
    if (event.type === "round_start") return this.#round(agent, event.round);
    if (event.type === "subagent_end") {
      return fill(agent.state, badge(event.metadata.status === "ok" ? DONE : STATUSES.failed));
    }
    const line = this.#line(agent, event);
    if (!line) return;
    if (!agent.round) this.#round(agent, 1);
    if (event.type === "reasoning" && agent.writing) agent.writing.element.before(line);
    else agent.round.append(line);
  }

  /** A new connection sends what is being written from its start. */
  rewind() {
    for (const agent of this.#agents.values()) {
      if (agent.writing && !agent.writing.isWhole) this.#endWriting(agent);
    }
  }

  stop() {
    for (const agent of this.#agents.values()) this.#endWriting(agent, "the run stopped");
  }

  #write(agent, event) {
    if (agent.writing?.id !== event.metadata.reply) {
      this.#endWriting(agent, "the model started again");
      agent.writing = new Writing(agent.round, event);
    }
    agent.writing.add(event);
  }

  /** What an agent's next event means for the text that it was writing. */
  #settle(agent, { type, metadata }) {
    if (type === "resumed") return this.stop();
    if (!agent.writing) return;
    if (type === "reasoning") agent.writing.complete(metadata);
    else if (type === "failed") this.#endWriting(agent, "the run failed");
    else if (type === "sent_back") this.#endWriting(agent, "it failed the check");
    else if (!agent.writing.isWhole) this.#endWriting(agent, UNFINISHED);
    else if (type === "final_answer" || type === "needs_input") this.#endWriting(agent);
    else this.#endWriting(agent, type === "paused" ? "the run stopped" : "the model goes on");
  }

  #endWriting(agent, reason = null) {
    if (reason) agent.writing?.withdraw(reason);
    else agent.writing?.element.remove();
    agent.writing = null;
  }

  #round(agent, number) {
    // A round that was cut short starts again when its run is resumed.
    if (agent.number === number && !agent.round.querySelector(".thought, .call, .branches")) return;
    agent.round = h("li.round", h("span.number", `Round ${number}`));
    Object.assign(agent, { number, branches: null, search: null });
    agent.list.append(agent.round);
  }

  #branch({ agent_id, parent_agent_id, content }) {
    const parent = this.#agents.get(parent_agent_id);
    if (!parent?.round || this.#agents.has(agent_id)) return;
    const agent = { list: h("ol.rounds"), state: h("span.state", working()), calls: new Map() };
    parent.branches ??= parent.round.appendChild(h("div.branches"));
    parent.branches.append(h("section.branch", h("header", h("h3", content), agent.state), agent.list));
    this.#agents.set(agent_id, agent);
  }

  #line(agent, { type, content, metadata }) {
    switch (type) {
      case "reasoning": {
        const isNew = metadata.reasoning && metadata.reasoning !== agent.thought;
        agent.thought = metadata.reasoning;
        if (metadata.by_code) return h("p.thought", h("strong", "The program reads for the model. "), agent.thought);
        return isNew && h("p.thought", agent.thought.trim());
      }
      case "note":
        return h("p.heard", h("strong", "Heard your note: "), content);
      case "resumed":
        return content && h("p.heard", h("strong", metadata.forked_from ? "Forked with: " : "Your reply: "), content);
      case "sent_back":
        return h("details.call", h("summary", "Why the draft failed the check and was sent back"), h("pre", content));
      case "tool_call":
        return this.#call(agent, JSON.parse(content), metadata.id);
      case "tool_result":
        return this.#result(agent.calls.get(metadata.id), content, metadata);
      case "tools_retrieved":
        return agent.search?.append(`${content}\n\n`);
    }
  }

  #call(agent, { name, arguments: given }, id) {
    if (name === "CallAgent") return null;
    if (name === "Tool_RAG") {
      if (agent.search) return null;
      agent.search = h("pre");
      return h("details.call", h("summary", h("span", "Search for tools")), agent.search);
    }
    const call = { title: h("span", callTitle(name, given)), state: h("span.state", working()), body: h("pre", name) };
    agent.calls.set(id, call);
    this.#lookups += 1;
    return h("details.call", h("summary", call.title, call.state), call.body);
  }

  #result(call, content, { name, arguments: given, status, rejected, evidence = [] }) {
    if (!call) return;
    const found = evidence.length ? count(evidence.length, "passage") : "Done";
    fill(call.title, callTitle(name, given)); // a review may have edited the call
    if (rejected) {
      fill(call.body, "This look-up was not made, so what it would have shown is still open.");
      return void fill(call.state, badge(REJECTED));
    }
    fill(call.state, status === "ok" ? badge(FOUND, found) : badge(OUTCOMES[status]));
    fill(call.body, `${name} ${JSON.stringify(given)}\n\n`, content);
  }
}

function callTitle(name, given) {
  const values = Object.values(given ?? {}).flat();
  const about = values.map((value) => (typeof value === "object" ? JSON.stringify(value) : value));
  return [toolTitle(name), " ", h("span.aside", about.join(", "))];
}

// The style sheet shows one of the two, by whether the thread is running.
function working() {
  return [h("span.if-running", badge(STATUSES.running)), h("span.if-stopped.aside", "Not finished")];
}
