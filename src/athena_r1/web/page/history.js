// Past consults, to search, open, export or delete.
import { get, pageOf, request, route } from "./api.js";
import { alertLine, openDialog } from "./dialog.js";
import { announce, attempt, button, count, fill, h } from "./dom.js";
import { forget } from "./drafts.js";
import { saveRecord } from "./report.js";
import { REJECTED, STATUSES, badge } from "./terms.js";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const PAGE = 25; // consults
const TYPING_PAUSE_MS = 200;

export function showHistory(currentId) {
  const field = h("input", { type: "search", "aria-label": "Search past consults", placeholder: "Search the questions", autofocus: true });
  const [results, retention] = [h("div"), h("p.aside")];
  const search = () => fill(results, listing(field.value.trim(), currentId));
  let timer;
  field.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_PAUSE_MS);
  };
  openDialog("drawer", "Past consults", h("search", field, retention), results);
  search();
  get("/health").then(({ agent }) => {
    const days = agent?.retention_days;
    fill(retention, days && `A consult is deleted ${count(days, "day")} after it was last used.`);
  }, () => {}); // the list says what is wrong
}

/** Each search has elements of its own, so that a late reply to an earlier one is not seen. */
function listing(words, currentId) {
  const [list, status, alert] = [h("ul.history"), h("p.aside", { role: "status" }), alertLine()];
  const query = new URLSearchParams({ limit: PAGE, ...(words && { q: words }) });
  const load = attempt(alert, async (click) => {
    fill(status, "Loading…");
    const response = await request(`/threads?${query}`).finally(() => fill(status));
    const threads = await response.json();
    const entries = threads.map((thread) => entry(thread, thread.thread_id === currentId));
    list.append(...entries);
    more.hidden = !response.headers.has("Link");
    if (threads.length) query.set("before", threads.at(-1).cursor);
    if (!list.firstChild) fill(status, words ? "No consult has these words in a question." : "No consults yet.");
    if (click) entries[0]?.querySelector("a").focus();
  });
  const more = button("Show older", load, "plain", { hidden: true });
  load();
  return [list, status, alert, more];
}

function entry({ thread_id: id, title, question, status, rejected, updated_at, forked_from }, isCurrent) {
  const alert = alertLine();
  const actions = h("span.row");
  const offer = () =>
    fill(actions, button("Export", attempt(alert, () => saveRecord(id)), "cite"), button("Delete", confirm, "cite"));

  function confirm() {
    const keep = button("Keep", () => offer().lastChild.focus(), "cite");
    fill(actions, button("Delete for good", attempt(alert, erase), "cite.danger"), keep);
    keep.focus();
  }

  async function erase() {
    await request(route(id), { method: "DELETE" });
    forget(`${id} `);
    if (isCurrent) return location.replace("/");
    item.closest("dialog").querySelector("input").focus();
    item.remove();
    announce("Deleted.");
  }

  const when = `${WHEN.format(new Date(updated_at))}${forked_from ? " · fork" : ""}`;
  const item = h(
    "li",
    h("a", { href: pageOf(id), "aria-current": isCurrent && "page" }, title),
    question !== title && h("p.aside.latest", `Last asked: ${question}`),
    h("div.row", badge(rejected ? REJECTED : STATUSES[status]), h("span.aside", when), offer()),
    alert,
  );
  return item;
}
