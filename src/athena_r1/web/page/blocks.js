// An answer's blocks, drawn from their data. Only a `written` block holds Markdown.
import { button, h, link } from "./dom.js";
import { parse, render, slot, withoutSlots } from "./markdown.js";
import { NOTHING, OWN, REJECTED, SEVERITIES, UNSETTLED, VERDICTS, badge } from "./terms.js";

const DIALOG = { "aria-haspopup": "dialog" };
const LONG_BOTTOM_LINE = 280; // characters

/** `open(evidence, about, deciding)` shows passages. The result gives `evidence`, and `claims` if any. */
export function drawBlocks(blocks, { evidence, claims = [], backend }, open) {
  const byId = new Map(evidence.map((item) => [item.id, item]));
  const itemsOf = (ids) => ids.map((id) => byId.get(id)).filter(Boolean);
  const view = { itemsOf, claims, open, isQuoted: backend === "quotes" };
  return h("div.prose", blocks.map((block) => KINDS[block.kind]?.(block, view)));
}

const KINDS = {
  emergency: ({ text }) => h("p.emergency", { role: "alert" }, text),
  bottom_line: bottomLine,
  notice: ({ title, text }) => h(title ? "p.warning" : "p", title && h("strong", `${title}. `), text),
  finding,
  quotation: passages,
  table: passages,
  calculation,
  comparison,
  written,
  listing: ({ title, lines }) => h("div.listing", title && h("h3", title), list(lines)),
  understood: (block) => h("div.understood", h("h3", "What was understood"), understood(block)),
  gaps: ({ lines }) =>
    h("ul.gaps", lines.map(({ why, text, is_rejected }) => h("li.gap", h("span", badge(is_rejected ? REJECTED : NOTHING[why])), h("span", text)))),
  sources: ({ sources, remarks }) =>
    (sources.length || remarks.length) && h("footer.sources", sources.map(source), h("p", remarks.join(" "))),
};

const list = (lines) => h("ul", lines.map((line) => h("li", line)));

function source({ name, edition, url }) {
  return h("p", url ? link(url, name) : name, edition && `, ${edition}`);
}

/** Flags come first, since they say which facts not to trust. */
function understood({ groups, flags, unread }) {
  return [
    flags.map((flag) => h("p.remark", flag)),
    groups.map(({ title, entries }) => [title && h("h4", title), entries.map((entry) => h("p", entry))]),
    unread.length && [h("h4", "Not read"), unread.map((place) => h("p", place))],
  ];
}

function highlighted(text, deciding) {
  const spans = deciding
    .map((words) => [text.indexOf(words), words.length])
    .filter(([at, length]) => at >= 0 && length)
    .sort(([a], [b]) => a - b);
  let done = 0;
  const nodes = spans.map(([at, length]) => {
    const [start, end] = [Math.max(at, done), Math.max(at + length, done)];
    const pair = [text.slice(done, start), end > start && h("mark", text.slice(start, end))];
    done = end;
    return pair;
  });
  return [nodes, text.slice(done)];
}

/** A checked text has no thread to open a source from, so it links to the whole label. */
function opener({ evidence, deciding = [], marked = [], rows }, { itemsOf, open }) {
  const items = itemsOf(evidence);
  if (!items.length) return null;
  const [{ set_id, source, url }] = items;
  if (!open) return url && link(url, set_id ? "The whole label" : "The source");
  const label = set_id ? "Open label" : source === "digest" ? "Open digest" : "Open source";
  const words = [...deciding, ...marked.map(([row, column]) => rows[row][column])];
  return button(label, () => open(items, null, words), "cite", DIALOG);
}

function verdict({ text, verdict, mark, is_loud, evidence }, { itemsOf, open, claims }) {
  const term = verdict === "unsupported" && !is_loud ? UNSETTLED : VERDICTS[verdict];
  const claim = claims.find((one) => one.verdict === verdict && text.endsWith(one.text));
  const about = { term, verdict, text: claim?.text ?? text.trim(), reason: claim?.reason ?? mark };
  const shown = badge({ ...term, tone: `${term.tone}.wraps` }, mark);
  return h(`span.verdict.${verdict}`, button(shown, () => open(itemsOf(evidence), about), "bare", DIALOG));
}

function bottomLine(block, view) {
  const { text, parts, deciding, severity, source, evidence } = block;
  const words = parts
    ? parts.map((part) => [highlighted(part.text, deciding), part.mark && [" ", verdict(part, view)]])
    : highlighted(text, deciding);
  const own = !parts && view.itemsOf(evidence)[0]?.own;
  const origin = [own && [badge(OWN), " "], source && `${source} `, !parts && opener(block, view)].filter(Boolean);
  return h(
    `div.bottom-line.${severity ?? "neutral"}`,
    ["serious", "possible"].includes(severity) && badge(SEVERITIES[severity]),
    h(text.length > LONG_BOTTOM_LINE ? "p.words.long" : "p.words", words),
    origin.length && h("p.origin", origin),
  );
}

function finding({ severity, title, text, quotations }, view) {
  return h(
    `div.finding.${severity}`,
    h("p.lead", badge(SEVERITIES[severity], title), " ", text),
    quotations.map((block) => passages(block, view)),
  );
}

function passages(block, view) {
  const { drug, place, caption, nearby, evidence } = block;
  // A quotation fails where it is the dosing of another use than the patient's.
  const ends = block.passages.map((ids) => ids.at(-1));
  const failing = view.isQuoted && view.claims.find((one) => one.verdict !== "supported" && ends.includes(one.evidence.at(-1)));
  const words =
    block.kind === "table"
      ? [block.titles.map((line) => h("p.title", line)), grid(block), block.notes.map((line) => h("p.note", line))]
      : block.lines.map((line) => h("p", highlighted(line, block.deciding)));
  const own = view.itemsOf(evidence)[0]?.own;
  return h(
    own ? "figure.quoted.own" : "figure.quoted",
    h(
      "figcaption.origin",
      own && [badge(OWN), " "],
      caption && !own && h("strong", `${caption} · `),
      nearby && h("strong", "Nearby, not on what was asked · "),
      [drug, place].filter(Boolean).join(", "),
      caption && own && h("strong", ` · ${caption}`),
      " ",
      opener(block, view),
    ),
    h("blockquote", words),
    failing && h("p.remark", failing.reason),
  );
}

function grid({ header, rows, marked }) {
  const width = Math.max(header.length, ...rows.map((cells) => cells.length));
  const padded = (cells) => [...cells, ...Array(width - cells.length).fill("")];
  // A heading over several columns stands in the first of them.
  const heading = (text, column) => h("th", { scope: "col", colspan: column === header.length - 1 && width - column }, text);
  const row = (cells, at) => {
    const isMarked = (column) => marked.some(([r, c]) => r === at && c === column);
    const cell = (text, column) =>
      isMarked(column) ? h("td.marked", h("mark", text), h("span.unseen", " (applies here)")) : h("td", text);
    if (cells.length === 1) return h("tr", h("td", { colspan: width }, cells[0]));
    return h(marked.some(([r]) => r === at) ? "tr.own" : "tr", padded(cells).map(cell));
  };
  const table = h("table.cells", header.length && h("thead", h("tr", header.map(heading))), h("tbody", rows.map(row)));
  const scroller = h("div.scroller", { tabindex: "0" }, table);
  // On a narrow screen, the patient's cell must not start out of sight.
  new ResizeObserver(() => {
    const cell = table.querySelector(".marked");
    if (cell) scroller.scrollLeft = cell.offsetLeft + cell.offsetWidth - scroller.clientWidth;
  }).observe(scroller);
  return scroller;
}

function calculation({ name, formula, result, inputs, source, evidence }, view) {
  return h(
    "div.calculation",
    h("h3", name),
    h("p.sum", formula && `${formula} = `, h("strong", result)),
    h("dl", inputs.map((one) => h("div", h("dt", one.name), h("dd", one.value, " ", h("span.aside", one.origin))))),
    h("p.origin", source && `${source} `, opener({ evidence }, view)),
  );
}

function comparison({ title, columns, rows }, view) {
  const row = ({ heading, cells, evidence }) =>
    h("tr", h("th", { scope: "row" }, heading, h("div", opener({ evidence }, view))), cells.map((cell) => h("td", cell)));
  const head = h("thead", h("tr", h("td"), columns.map((name) => h("th", { scope: "col" }, name))));
  return h("div", title && h("h3", title), h("div.scroller", { tabindex: "0" }, h("table.cells", head, h("tbody", rows.map(row)))));
}

function written({ parts, failed }, view) {
  const text = parts.map((part, at) => withoutSlots(part.text) + (part.mark ? ` ${slot(at)}` : "")).join("");
  // In a model's text, "> 50 mL/min" may mean its sign. Our own quotations have theirs escaped.
  const hooks = { slot: (at) => verdict(parts[at], view), keepsSigns: !view.isQuoted };
  return h(
    failed ? "div.written.failed" : "div.written",
    failed && h("h3", "The model's text, which failed the check"),
    parse(text).map((block) => render(block, hooks)),
  );
}
