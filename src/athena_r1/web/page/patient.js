// What was understood of the patient, for the side column. Each fact can be corrected.
import { post, route } from "./api.js";
import { alertLine, openDialog } from "./dialog.js";
import { announce, attempt, button, h } from "./dom.js";

const MOST_LABS = 10;
const STATUSES = {
  medicines: { present: "Takes it", proposed: "Proposed", past: "Stopped", denied: "Does not take it", someone_else: "Someone else's" },
  conditions: { present: "Has it", proposed: "Suspected or planned", past: "In the past", denied: "Does not have it", someone_else: "Family history" },
  allergies: { present: "Has it", proposed: "Suspected", past: "In the past", denied: "Does not have it", someone_else: "Family history" },
};

/** `onChange` is called once the facts shown are known to be out of date. */
export function patientPanel(threadId, { understood: [block], facts }, onChange) {
  if (!block) return null;
  const line = (fact) => {
    const about = { "aria-haspopup": "dialog", "aria-label": `Correct ${fact.words}` };
    return button(fact.words, () => showCorrection(threadId, fact, onChange), "bare.fact", about);
  };
  const group = ({ title }) => {
    const lines = facts.filter((fact) => fact.group === title).map(line);
    const more = title === "Labs" ? lines.splice(MOST_LABS) : [];
    return [title && h("h4", title), lines, more.length && h("details", h("summary", `${more.length} more`), more)];
  };
  return [
    h("h2.eyebrow", "What was understood"),
    // Flags come first, since they say which facts not to trust.
    block.flags.map((flag) => h("p.remark", flag)),
    block.groups.map(group),
    block.unread.length && [h("h4", "Not read"), block.unread.map((place) => h("p", place))],
    facts.length && h("small", "Choose a fact to correct or remove it. To add one, send a note or a follow-up."),
  ];
}

function showCorrection(threadId, fact, onChange) {
  const value = h("input", { id: "fact-value", value: fact.value, required: true, autofocus: true, autocomplete: "off" });
  const statuses = Object.entries(STATUSES[fact.kind] ?? {});
  const options = statuses.map(([status, label]) => h("option", { value: status, selected: status === fact.status }, label));
  const status = options.length && h("select", { id: "fact-status" }, options);
  const alert = alertLine();
  const sending = (change) =>
    attempt(alert, async () => {
      await post(route(threadId, "corrections"), { fact: fact.id, ...change() }).catch((error) => {
        if (error.status === 409) onChange();
        throw error;
      });
      dialog.close();
      announce("Corrected.");
      onChange();
    });
  const form = h(
    "form",
    { onsubmit: sending(() => ({ value: value.value, status: status.value })) },
    h("p", "Understood as ", h("strong", fact.words)),
    h("label", { for: value.id }, "It should be"),
    value,
    status && [h("label", { for: status.id }, "Status"), status],
    h("p.aside", "The consult hears this as it does a note. One that has finished answers again."),
    alert,
    h("div.row", h("button.primary", "Correct"), button("Remove", sending(() => ({ value: null })), "plain.danger")),
  );
  const { dialog } = openDialog("small.correction", "Correct a fact", form);
  value.select();
}

/** The stretches of `given` that were not understood. Their offsets count code points. */
export function unreadWords(patient, given) {
  const parts = patient.unread.filter(({ origin, kind }) => origin === "record" && kind === "words");
  if (!given || !parts.length) return null;
  const letters = Array.from(given);
  return [
    h("h4", "Your words that were not read"),
    parts.map(({ where, start, end }) => h("p", `${where}: `, h("q", letters.slice(start, end).join("")))),
  ];
}
