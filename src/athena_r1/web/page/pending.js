// What a waiting run asks of the clinician: a fact, or a review of its look-ups or its answer.
import { asWritten, prose } from "./answer.js";
import { alertLine } from "./dialog.js";
import { attempt, button, h } from "./dom.js";
import { forget, keep, recall, remember } from "./drafts.js";
import { toolTitle } from "./terms.js";

const FINAL_ANSWER = "final_answer";
const CHOICES = { approve: "Approve", edit: "Edit", reject: "Reject" };
const EDIT_IS_KEPT = "Your text is kept under Edit.";

/** `resume(body)` sends the response. */
export function pendingCard(result, resume) {
  const drafts = `${result.thread_id} pending `;
  // The request may have been answered elsewhere, and what was typed must not answer the next.
  const { id: request, remark } = result.pending;
  if (recall(`${drafts}request`) !== request) forget(drafts);
  remember(`${drafts}request`, request);

  const alert = alertLine();
  const sending = (body) =>
    attempt(alert, async () => {
      await resume({ ...body(), request_id: request });
      forget(drafts);
    });
  const build = result.pending.kind === "question" ? question : review;
  const { title, fields, body, buttons } = build(result, drafts, sending);
  return h(
    "form.card.pending",
    { onsubmit: sending(body), tabindex: "-1", "aria-label": title },
    h("header", h("h2", title)),
    remark && h("p.remark", `${remark} ${EDIT_IS_KEPT}`),
    fields,
    alert,
    h("div.row", buttons),
  );
}

function question({ pending }, drafts, sending) {
  const reply = keep(h("input", { id: "reply", required: true, autocomplete: "off" }), `${drafts}reply`);
  return {
    title: "A question for you",
    fields: [h("label.asked", { for: "reply" }, pending.question), reply],
    body: () => ({ reply: reply.value }),
    buttons: [h("button.primary", "Reply"), button("I don't know", sending(() => ({ reply: "unknown" })))],
  };
}

function review(result, drafts) {
  const requests = result.pending.action_requests;
  const actions = requests.map((request, index) => action(request, result, `${drafts}${index}`));
  const forAll = (type) => button(`${CHOICES[type]} all`, () => actions.forEach(({ pick }) => pick(type)), "cite");
  return {
    title: requests[0].name === FINAL_ANSWER ? "Review the answer" : "Review the next step",
    fields: [actions.length > 1 && h("p.row", forAll("approve"), forAll("reject")), actions.map(({ element }) => element)],
    body: () => ({ decisions: actions.map(({ decision }) => decision()) }),
    buttons: h("button.primary", "Continue"),
  };
}

function action({ name, args, description }, result, key) {
  const isAnswer = name === FINAL_ANSWER;
  const editable = Object.entries(result.pending.edit ? { answer: result.pending.edit } : args);
  const editors = editable.map(([field, value]) => editor(field, value, `${key} edit ${field}`));
  const reason = keep(h("input", { autocomplete: "off" }), `${key} reason`);
  const why = isAnswer ? "What should change? With no reason, the run ends unanswered." : "Reason (optional)";
  const panels = {
    edit: h("div.panel", editors.map(({ element }) => element)),
    reject: h("div.panel", h("label", why, reason)),
  };
  let chosen;
  const choose = (type) => {
    remember(`${key} choice`, (chosen = type));
    for (const [kind, panel] of Object.entries(panels)) panel.hidden = kind !== type;
  };
  choose(recall(`${key} choice`) ?? "approve");

  const title = isAnswer ? "The answer" : name === "CallAgent" ? "Start a branch" : toolTitle(name);
  const given = Object.entries(args).map(([field, value]) => `${words(field)}: ${[value].flat().map(shown).join(", ")}`).join(" · ");
  const choices = Object.entries(CHOICES).map(([type, label]) =>
    h("label", h("input", { type: "radio", name: key, value: type, checked: type === chosen, onchange: () => choose(type) }), label),
  );
  const element = h(
    "div.action",
    { role: "group", "aria-label": isAnswer ? title : `${title}, ${given}` },
    isAnswer
      ? h("div.preview", { tabindex: "0" }, prose(result, result.pending.blocks ?? [asWritten(description)]))
      : h("p", h("strong", { title: name }, title), h("span.aside", given)),
    h("div.choices", choices),
    Object.values(panels),
  );
  const decision = () => {
    if (chosen === "reject") return { type: chosen, message: reason.value };
    if (chosen === "approve") return { type: chosen };
    return { type: chosen, edited_action: { name, args: Object.fromEntries(editors.map(({ read }) => read())) } };
  };
  const pick = (type) => {
    element.querySelector(`[value=${type}]`).checked = true;
    choose(type);
  };
  return { element, decision, pick };
}

// CallAgent's published name for a branch's task is "solution".
const words = (field) => (field === "solution" ? "task" : field.replaceAll("_", " "));
const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** Text is edited as text, and any other value as JSON. */
function editor(field, value, key) {
  const text = shown(value);
  const input = keep(h("textarea", { rows: field === "answer" ? "10" : "1" }), key, text);
  const read = () => {
    try {
      return [field, typeof value === "string" ? input.value : JSON.parse(input.value)];
    } catch {
      throw new Error(`Write the ${words(field)} in the same form as ${text}.`);
    }
  };
  return { element: h("label", words(field), input), read };
}
