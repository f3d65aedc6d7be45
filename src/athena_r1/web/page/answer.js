// An answer: its blocks, a tally of its verdicts, and the evidence that it leaves out.
import { get, route } from "./api.js";
import { drawBlocks } from "./blocks.js";
import { loadInto } from "./dialog.js";
import { h } from "./dom.js";
import { showSource } from "./source.js";
import { UNSETTLED, VERDICTS, badge } from "./terms.js";

export const openerOf = (result) => (...shown) => showSource(result.thread_id, ...shown);

/** A result in the journal of an older thread is only Markdown. */
const blocksOf = ({ blocks, answer }) => blocks ?? [asWritten(answer)];

export const asWritten = (text) => ({ kind: "written", parts: [{ text, mark: "" }], failed: false });

export function prose(result, blocks = blocksOf(result)) {
  return drawBlocks(blocks, result, openerOf(result));
}

export function answerCard(title, result, blocks) {
  return h("section.card.answer", h("header", h("h2", title), tally(result)), prose(result, blocks));
}

/** It is fetched when it is first opened. */
export function furtherEvidence(result) {
  if (!result.evidence.length) return null;
  const body = h("div");
  const load = async () => {
    const blocks = await get(route(result.thread_id, "evidence"));
    return blocks.length ? prose(result, blocks) : h("p.aside", "The answer shows all that was read.");
  };
  return h(
    "details.card.further",
    { ontoggle: () => body.querySelector(".prose") || loadInto(body, "Loading…", load) },
    h("summary", h("h2", "The rest of the evidence"), h("span.aside", "Read, and not shown above")),
    body,
  );
}

const termOf = ({ verdict, kind }) => (["unsettled", "beyond"].includes(kind) ? UNSETTLED : VERDICTS[verdict]);

function tally({ claims, backend }) {
  const numbered = [...Object.values(VERDICTS), UNSETTLED].map((term) => {
    const number = claims.filter((claim) => termOf(claim) === term).length;
    // That a quotation matches its source goes without saying.
    const quoted = term === VERDICTS.supported && backend === "quotes";
    return number && !quoted && badge(term, `${term.label}: ${number}`);
  });
  return h("span.row.tally", numbered);
}

/** Two answers side by side. A line that only one of them has is marked. */
export function comparison(original, fork) {
  const cards = [answerCard("Original", original), answerCard("This fork", fork)];
  const lines = cards.map((card) => [...card.querySelectorAll(".prose :is(p, li, tr)")]);
  lines.forEach((own, side) => {
    const other = new Set(lines[1 - side].map((line) => line.textContent));
    for (const line of own.filter((line) => !other.has(line.textContent))) {
      line.classList.add("differs");
      line.setAttribute("aria-description", "Only in this answer");
    }
  });
  return [h("p.aside", "Lines that only one answer has are ", h("span.differs", "marked like this"), "."), h("div.comparison", cards)];
}
