// The grid: a column for each drug, and a row for each fact about the patient, weightiest first.
import { button, count, h } from "./dom.js";
import { ACTIONS, NOTHING, badge } from "./terms.js";

const ORDER = Object.values({ ...ACTIONS, ...NOTHING });
const POSSIBLE = { contraindicated: ACTIONS.may_be_contraindicated, avoid: ACTIONS.may_need_avoiding };
const BORROWED = "This product's own label was not read, so the passage is from another product's.";
const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
// Past this many drugs, only a cell that calls for action has room for its word.
const FEW_DRUGS = 6;
const CALL_FOR_ACTION = ORDER.slice(0, ORDER.indexOf(ACTIONS.addressed));

export function coverageGrid({ coverage, evidence }, open) {
  if (!coverage.length) return null;
  const drugs = weightiestFirst(coverage, "drug");
  const factors = weightiestFirst(coverage, "factor");

  function opener(cell) {
    const term = termOf(cell);
    const text = `${cell.drug} and ${cell.factor}`;
    const isBorrowed = cell.evidence.length && ["not_found", "unavailable"].includes(cell.state);
    const cause = isBorrowed ? BORROWED : NOTHING[cell.state]?.meaning;
    const reason = [...new Set([term.meaning, cause])].join(" ").trim();
    const items = cell.evidence.flatMap((id) => evidence.filter((item) => item.id === id));
    return button(
      badge(term, drugs.length <= FEW_DRUGS || CALL_FOR_ACTION.includes(term) ? term.label : ""),
      () => open(items, { term, text, reason }),
      "bare",
      { "aria-label": `${term.label}: ${text}`, title: `${term.label}: ${text}`, tabindex: "-1" },
    );
  }

  function row(factor) {
    const cells = coverage.filter((cell) => cell.factor === factor);
    const data = drugs.map((drug) => h("td", cells.filter((cell) => cell.drug === drug).map(opener)));
    return h("tr", h("th", { scope: "row" }, factor), data);
  }

  const table = h(
    "table.grid",
    { onkeydown: move, "aria-label": "Coverage. Arrow keys move between cells." },
    h("thead", h("tr", h("td"), drugs.map(heading))),
    h("tbody", factors.map(row)),
  );
  table.querySelector("button").tabIndex = 0;
  const scroller = h("div.scroller", table);
  const more = h("strong", "Scroll sideways for more drugs. ");
  new ResizeObserver(() => (more.hidden = scroller.scrollWidth <= scroller.clientWidth)).observe(scroller);
  const used = ORDER.filter((term) => coverage.some((cell) => termOf(cell) === term));
  return h(
    "section.card.coverage",
    h(
      "header",
      h("h2", "Coverage"),
      h("span.aside", `${count(drugs.length, "drug")} × ${count(factors.length, "factor")}. A cell opens its passage.`),
    ),
    h("ul.legend", used.map((term) => h("li", { title: term.meaning }, badge(term)))),
    scroller,
    h("p.aside", more, "A cell that is blank, silent, not found or not checked does not rule out a risk."),
  );
}

function weightiestFirst(cells, field) {
  const rank = (cell) => ORDER.indexOf(termOf(cell));
  return [...new Set(cells.toSorted((a, b) => rank(a) - rank(b)).map((cell) => cell[field]))];
}

// As in the printed report: `report/grid.py`.
function termOf({ state, action, evidence, possible_ban, above_maximum }) {
  if (above_maximum) return ACTIONS.above_maximum;
  if (possible_ban) return POSSIBLE[possible_ban];
  if (state === "addressed") return ACTIONS[action ?? state];
  return evidence.length ? ACTIONS.may_apply : NOTHING[state];
}

function heading(drug) {
  const [, name, product] = drug.match(/^(.*?)(?: \((.*)\))?$/s);
  return h("th", { scope: "col" }, name, product && h("small", product));
}

/** The grid is one stop for Tab, however many cells it has. */
function move(event) {
  if (!MOVES[event.key]) return;
  event.preventDefault();
  const [down, right] = MOVES[event.key];
  let cell = event.target.closest("td");
  const { rows } = event.currentTarget;
  do {
    cell = rows[cell.parentElement.rowIndex + down]?.cells[cell.cellIndex + right];
  } while (cell && !cell.querySelector("button"));
  if (!cell) return;
  event.target.tabIndex = -1;
  Object.assign(cell.querySelector("button"), { tabIndex: 0 }).focus();
}
