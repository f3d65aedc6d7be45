// The words for every state. Each has a sign of its own, so that none relies on colour.
import { h } from "./dom.js";

const term = (sign, label, tone, meaning = "") => ({ sign, label, tone, meaning });

export const NOTHING = {
  unavailable: term("!", "Source unavailable", "bad.nothing", "The source failed, so this is still open."),
  not_found: term("∅", "Not found", "warn.nothing", "No such product among the labels searched."),
  not_checked: term("?", "Not checked", "open.nothing", "This was not looked up, or could not be settled."),
  missing_patient_fact: term("…", "Not given", "warn.nothing", "It depends on a fact that is missing or disputed."),
  silent: term("–", "Source silent", "quiet", "The source was read, and says nothing of this."),
};

export const VERDICTS = {
  contradicted: term("✕", "Contradicted", "bad"),
  unsupported: term("!", "Not supported", "warn"),
  not_checked: NOTHING.not_checked,
  supported: term("✓", "Matches source", "match"),
};

// A statement that is not supported, and in which the check found no fault either.
export const UNSETTLED = term("?", "Not settled", "open.nothing");

export const SEVERITIES = {
  serious: term("✕", "Serious", "grave"),
  possible: term("◇", "Possibly serious", "bad"),
  caution: term("±", "Caution", "warn"),
  info: term("•", "For information", "plain"),
};

export const ACTIONS = {
  contraindicated: term("✕", "Contraindicated", "grave"),
  above_maximum: term("↑", "Above the maximum", "grave", "The dose that is ordered is above the label's ceiling for this."),
  avoid: term("▲", "Avoid", "bad"),
  may_be_contraindicated: term("◇", "May be contraindicated", "bad", "The label rules it out for some patients, and this may be one."),
  may_need_avoiding: term("△", "May need avoiding", "bad", "The label advises against it for some patients, and this may be one."),
  may_apply: term("◇", "May apply", "warn", "The label gives advice, and whether it applies is open."),
  adjust: term("±", "Adjust", "warn"),
  monitor: term("◉", "Monitor", "note"),
  addressed: term("•", "Mentioned", "plain", "The label speaks of this, and names no action."),
  no_change: term("=", "No change", "plain", "The label says that no change is needed."),
};

export const STATUSES = {
  running: term("", "Running", "busy"),
  needs_input: term("?", "Waiting for you", "warn"),
  paused: term("‖", "Paused", "plain"),
  failed: term("✕", "Failed", "bad"),
  insufficient_evidence: term("!", "Insufficient evidence", "warn"),
  answered: term("•", "Answered", "note"),
};

export const REJECTED = term("⊘", "Rejected by you", "open.nothing", "It was left out, so this is still open.");

export const OUTCOMES = {
  ...NOTHING,
  // Beside "Contraindications", a bare "Not found" would say that there are none.
  not_found: { ...NOTHING.not_found, label: "Name not found" },
  bad_arguments: term("!", "Not run", "warn"),
};

export function badge({ sign, label, tone }, text = label) {
  return h(`span.badge.${tone}`, h("span.sign", { "aria-hidden": "true" }, sign), text);
}

/** For words from a document or a tool of the user's. */
export const OWN = term("", "Not the label", "own");

/** "FDA_get_boxed_warning_info_by_drug_name" reads "Boxed warning". */
export function toolTitle(name) {
  const words = name
    .replace(/^FDA_(get_|retrieve_)?|_by_drug_names?$|_(info|information)(?=_by_|$)/g, "")
    .replace(/_get_/, ": ")
    .replaceAll("_", " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}
