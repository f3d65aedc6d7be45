// Keeps unsaved choices in this browser, and moves between the panes of a narrow screen.

const address = new URL(location);
const draftKey = (number) => `draft ${number} of ${document.body.dataset.rater}`;

// Back and reload then ask for the page, and neither post it again nor repeat "is saved".
const justSaved = address.searchParams.get("saved");
address.searchParams.delete("saved");
history.replaceState(null, "", address);

function withStorage(use) {
  try {
    return use(localStorage) ?? true;
  } catch {
    return false; // it is switched off, or full
  }
}

function keepDraft(form) {
  const key = draftKey(form.dataset.number);
  const { version } = form.dataset; // of the text and the saved rating that a draft starts from
  let isAtRisk = false;

  function store() {
    const fields = Object.fromEntries(new FormData(form));
    isAtRisk = !withStorage((storage) => storage.setItem(key, JSON.stringify({ version, fields })));
    document.querySelector("#state").textContent = form.dataset.unsaved;
    document.querySelector("#state").className = "unsaved";
  }

  function restore() {
    const draft = withStorage((storage) => JSON.parse(storage.getItem(key)));
    if (draft.version !== version) return;
    for (const input of form.querySelectorAll("[type=radio], [type=checkbox]")) {
      input.checked = draft.fields[input.name] === input.value;
    }
    form.elements.comment.value = draft.fields.comment;
    store();
  }

  if ("refused" in form.dataset) store();
  else restore();
  form.addEventListener("input", store);
  form.addEventListener("submit", () => (isAtRisk = false));
  addEventListener("beforeunload", (event) => isAtRisk && event.preventDefault());
}

function followPanes() {
  for (const link of document.querySelectorAll("nav a")) {
    const pane = document.querySelector(link.hash);
    const mark = (entries) => (link.ariaCurrent = entries.at(-1).intersectionRatio >= 0.5);
    new IntersectionObserver(mark, { threshold: 0.5 }).observe(pane);
    link.addEventListener("click", (event) => {
      event.preventDefault(); // or Back would have to undo each step
      pane.scrollIntoView();
      pane.focus({ preventScroll: true });
    });
  }
}

if (justSaved) withStorage((storage) => storage.removeItem(draftKey(justSaved)));
const form = document.querySelector("#rating");
if (form) {
  keepDraft(form);
  followPanes();
}
