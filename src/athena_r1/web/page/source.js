// A statement beside its source: the label's section, opened at the cited words.
import { get, route } from "./api.js";
import { alertLine, openDialog } from "./dialog.js";
import { button, fill, h, link } from "./dom.js";
import { inline } from "./markdown.js";
import { OWN, badge } from "./terms.js";

// Characters of the section on each side of a passage. The rest is a click away.
const CONTEXT = 300;
const DIGEST = "This is a digest: a summary written for the demo, not the label's words.";
const [AROUND, CITED, DECIDING] = [0, 1, 2];

/** `about` is the statement or cell that was clicked: {term, text, reason, verdict}. */
export async function showSource(threadId, items, about, deciding = []) {
  const head =
    about &&
    h("div.claim", badge(about.term), h("p.text", inline(about.text)), about.reason && h("p.aside", about.reason));
  const nearest = about?.verdict === "unsupported" && items.length;
  const groups = Map.groupBy(items, (item) => [item.source, item.drug, item.url, item.section].join()).values();
  const sections = [...groups].map((together) => section(threadId, together, deciding));
  const { body } = openDialog(
    "drawer",
    "Source",
    head,
    nearest && h("p.remark", "This is only the nearest passage. It does not support the statement."),
    items.length ? sections.map(({ element }) => element) : h("p.aside", "There is no passage to show."),
  );
  await Promise.all(sections.map(({ loaded }) => loaded));
  if (!body.scrollTop) body.querySelector("mark")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** The passages of one section stand under one heading: a table's header, and then its rows. */
function section(threadId, items, deciding) {
  const [first] = items;
  const element = h("section.passage");
  const draw = (places) => {
    const details = [
      places[0].section_title,
      first.effective_date && (first.set_id ? `label of ${first.effective_date}` : first.effective_date),
      first.version && `version ${first.version}`,
    ];
    const remarks = first.source === "digest" ? [DIGEST] : new Set(places.map((place) => place.remark));
    const texts = Map.groupBy(places, ({ before = "", passage, after = "" }) => before + passage + after);
    fill(
      element,
      h("h3", first.own && [badge(OWN), ` Your ${first.own} `], first.drug ?? first.source),
      h("p.aside", details.filter(Boolean).join(" · ")),
      [...remarks].map((remark) => remark && h("p.remark", remark)),
      first.section?.endsWith("_table") ? table(places, deciding) : paragraphs([...texts], deciding),
      first.url && h("p", link(first.url, first.set_id ? "The whole label" : "The source")),
    );
  };
  draw(items.map((item) => ({ passage: item.text })));
  const loading = first.own ? [] : items.map((item) => get(route(threadId, "evidence", item.id)));
  const loaded = Promise.all(loading).then(
    (places) => places.length && draw(places),
    (error) => element.append(alertLine(`The text around this passage could not be loaded. ${error.message}`)),
  );
  return { element, loaded };
}

/** An answer tidies its quotations ("m²" for "m 2"), so only letters, digits and comparisons count. */
function skeleton(text) {
  const signs = [...text.matchAll(/[\p{L}\p{N}<>≤≥]/gu)];
  const kept = signs.flatMap(({ 0: sign, index }) => sign.normalize("NFKC").split("").map((letter) => ({ letter, index })));
  return { letters: kept.map(({ letter }) => letter).join(""), offsets: kept.map(({ index }) => index) };
}

/** Where `words` stand in `text`, as [start, end]. Of two places, neither is chosen. */
function spanOf(words, text) {
  const [sought, { letters, offsets }] = [skeleton(words).letters, skeleton(text)];
  const at = letters.indexOf(sought);
  if (!sought || at < 0 || at !== letters.lastIndexOf(sought)) return null;
  const end = offsets[at + sought.length - 1] + 1;
  return [offsets[at], end + text.slice(end).match(/^(?: ?[)%])*\.?/)[0].length];
}

function table(places, deciding) {
  const lines = [...new Set(places.map(({ passage }) => passage))].flatMap((passage) => passage.split(" || "));
  const rows = lines.map((line) => line.split(/(?<=^| )\|(?= |$)/));
  const width = Math.max(...rows.map((cells) => cells.length));
  const holders = deciding.map((words) => rows.flat().filter((cell) => skeleton(cell).letters === skeleton(words).letters));
  const marked = holders.filter((cells) => cells.length === 1).flat();
  const cell = (text, _, { length }) => h("td", { colspan: length === 1 && width }, marked.includes(text) ? h("mark", text) : text);
  return h("div.scroller", { tabindex: "0" }, h("table.label-rows", rows.map((cells) => h("tr", cells.map(cell)))));
}

/** Each text once, however many passages lie in it. With no deciding words, the passages are marked. */
function paragraphs(texts, deciding) {
  const weighed = texts.map(([text, places]) => {
    const weights = new Uint8Array(text.length);
    for (const { before = "", passage } of places) weights.fill(CITED, before.length, before.length + passage.length);
    for (const { before = "", passage } of places) {
      const spans = deciding.map((words) => spanOf(words, passage)).filter(Boolean);
      for (const [start, end] of spans) weights.fill(DECIDING, before.length + start, before.length + end);
    }
    return { text, weights };
  });
  const marked = weighed.some(({ weights }) => weights.includes(DECIDING)) ? DECIDING : CITED;
  return weighed.map(({ text, weights }) => {
    const starts = [...weights.keys()].filter((at) => weights[at] !== weights[at - 1]);
    const stretch = (start, number) => {
      const words = text.slice(start, starts[number + 1]);
      if (weights[start] === AROUND) return folded(words, number > 0, number < starts.length - 1);
      return h(weights[start] === marked ? "mark" : "span.cited", words);
    };
    return h("p.label-text", starts.map(stretch));
  });
}

/** Text around the passages, of which only the ends that touch one are shown at first. */
function folded(text, followsOne, precedesOne) {
  if (text.length <= CONTEXT * (followsOne + precedesOne)) return text;
  const label = followsOne ? (precedesOne ? "Text in between" : "Later text") : "Earlier text";
  const element = h(
    "span",
    { tabindex: "-1" },
    followsOne && [text.slice(0, CONTEXT).replace(/\S*$/, ""), "… "],
    button(label, () => fill(element, text).focus({ preventScroll: true }), "cite"),
    precedesOne && [" …", text.slice(-CONTEXT).replace(/^\S*/, "")],
  );
  return element;
}
