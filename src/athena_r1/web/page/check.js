// A pasted text, with each statement beside the label.
import { showAccount } from "./account.js";
import { post } from "./api.js";
import { drawBlocks } from "./blocks.js";
import { $, announce, attempt, count, fill, h, submitOnControlEnter } from "./dom.js";
import { keep } from "./drafts.js";
import { unreadWords } from "./patient.js";
import { NOTHING, SEVERITIES, UNSETTLED, VERDICTS, badge } from "./terms.js";

const TERMS = [VERDICTS.contradicted, VERDICTS.unsupported, UNSETTLED, VERDICTS.not_checked, VERDICTS.supported];

keep($("text"), "check text");
keep($("patient"), "check patient");
$("ask").onsubmit = attempt($("ask-alert"), check);
submitOnControlEnter($("ask"));
$("text").focus();
showAccount();

async function check() {
  const patient = $("patient").value.trim() || null;
  // Verdicts on an earlier text must not stand beside this one.
  fill($("checked"), h("p.aside", "Reading the labels…"));
  const response = await post("/checks", { text: $("text").value, patient }).finally(() => fill($("checked")));
  const result = await response.json();
  const { claims, findings, gaps, remarks, shown } = result;
  const beside = (blocks) => blocks.length && drawBlocks(blocks, { evidence: result.evidence });
  const summary = claims.length ? count(claims.length, "statement") : "The text holds no statement that can be checked.";
  const heading = h("header.row", { tabindex: "-1" }, h("h2", summary), " ", tally(claims, findings));
  fill(
    $("checked"),
    heading,
    findings.length && [
      h("h3", "Left out of the text"),
      h("ol", { id: "left-out" }, findings.map((one, at) => finding(one, beside(shown.findings[at])))),
      h("h3", "In the text"),
    ],
    h("ol", { id: "statements" }, claims.map((one, at) => statement(one, beside(shown.claims[at])))),
    gaps.length && h("section.card", h("h3", "What could not be established"), gaps.map(({ why, what }) => h("p.gap", h("span", badge(NOTHING[why])), h("span", what)))),
    shown.understood.map((block) => h("section.card.understood", beside([block]), unreadWords(result.understood, patient))),
    h("p.aside", [...remarks, "A match is no proof that a statement is right for a patient."].join(" ")),
  );
  heading.focus({ preventScroll: true });
  heading.scrollIntoView(); // on a phone, the form fills the screen
  announce(heading.textContent);
}

const termOf = ({ verdict, is_loud }) => (verdict === "unsupported" && !is_loud ? UNSETTLED : VERDICTS[verdict]);

function tally(claims, findings) {
  const numbered = TERMS.map((term) => [term, claims.filter((claim) => termOf(claim) === term).length]);
  return [[{ ...SEVERITIES.serious, label: "Serious, and left out" }, findings.length], ...numbered]
    .filter(([, number]) => number)
    .map(([term, number]) => [badge(term, `${term.label}: ${number}`), " "]);
}

function statement(claim, passages) {
  const { text, verdict, mark, is_loud, reason, checked_by } = claim;
  return h(
    is_loud ? "li.loud" : "li",
    h("div", badge(termOf(claim), mark), h("p.said", text), h("p.aside", reason, checked_by === "model" && " Judged by the model.")),
    passages && h("div", verdict === "unsupported" && h("p.aside", "Only the nearest passage:"), passages),
  );
}

function finding({ severity, summary }, passages) {
  return h("li.loud", h("div", badge(SEVERITIES[severity]), h("p.said", summary)), passages);
}
