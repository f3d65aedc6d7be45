// The form for a new consult, with examples to start from.
import { pageOf, post } from "./api.js";
import { confirmed } from "./dialog.js";
import { $, attempt, button, fill, h, submitOnControlEnter } from "./dom.js";
import { forget, keep, recall, remember, write } from "./drafts.js";
import { NOTHING, badge } from "./terms.js";

const MAX_FILE_BYTES = 64 * 2 ** 20;
const EXAMPLES = [
  {
    title: "Dose in renal impairment",
    question: "A 65-year-old with eGFR 35 and T2DM starting metformin: what dose adjustment?",
  },
  { title: "An interaction", question: "Can simvastatin 40 mg be taken with amlodipine?" },
  {
    title: "A whole regimen",
    question: "Review this regimen.",
    patient: [
      "65-year-old man, type 2 diabetes, hypertension, eGFR 52",
      "Metformin 1000 mg twice daily",
      "Lisinopril 20 mg once daily",
      "Hydrochlorothiazide 25 mg once daily",
    ].join("\n"),
  },
  { title: "A fact is missing", question: "What starting dose of metformin for a 72-year-old woman?" },
];

let file = null;

export function showStart() {
  const form = $("ask");
  keep($("question"), "new question");
  keep($("patient"), "new patient");
  for (const box of boxes()) keep(box, `option ${box.name}`, box.name === "interactive");
  attach(recall("new file"));

  fill($("examples"), EXAMPLES.map(example));
  fill(
    $("kinds"),
    ["not_found", "silent", "unavailable", "not_checked"].map((kind) =>
      h("div", h("dt", badge(NOTHING[kind])), h("dd", NOTHING[kind].meaning)),
    ),
  );
  $("choose-file").onclick = () => $("patient-file").click();
  $("patient-file").onchange = attempt($("ask-alert"), async ({ target }) => {
    const [chosen] = target.files;
    target.value = "";
    if (chosen) attach({ name: chosen.name, text: await textOf(chosen) });
  });
  $("remove-file").onclick = () => {
    attach(null);
    $("patient").focus();
  };
  form.onsubmit = attempt($("ask-alert"), start);
  submitOnControlEnter(form);
  $("start").hidden = false;
  $("question").focus();
}

/** What would surprise someone who expects real labels and a recommendation. */
export function showSetup({ agent = {}, options = {}, error }) {
  if (error) fill($("ask-alert"), error);
  if (!recall("option call_agent")) branching().checked = Boolean(options.call_agent);
  const limits = [
    agent.labels === "demo" && "This server reads a few demo digests, which are summaries and not label text.",
    agent.backend === "quotes" && "No language model is connected, so answers quote and do not recommend.",
  ].filter(Boolean);
  fill($("setup"), limits.join(" ")).hidden = !limits.length;
}

const branching = () => $("ask").elements.call_agent;
const boxes = () => [...$("ask").querySelectorAll("[type=checkbox]")];

function hasOwnInput() {
  const isOwn = (field) => $(field).value.trim() && EXAMPLES.every((one) => one[field] !== $(field).value);
  return file || isOwn("question") || isOwn("patient");
}

function example({ title, question, patient = "" }) {
  const use = async () => {
    const warning = "The example would take the place of the question and the patient that you entered.";
    if (hasOwnInput() && !(await confirmed("Replace what you entered?", warning, "Use the example", "Keep mine"))) return;
    write($("question"), question);
    write($("patient"), patient);
    attach(null);
    $("question").focus();
  };
  const text = [question, patient.split("\n")[0]].join(" ");
  return h("li", button([h("strong", title), h("span", text)], use, "example"));
}

function attach(chosen) {
  file = chosen;
  remember("new file", file);
  $("file-name").textContent = file?.name;
  $("attached").hidden = !file;
  $("with-file").hidden = !file;
}

async function textOf(chosen) {
  if (chosen.size > MAX_FILE_BYTES) throw new Error(`${chosen.name} is over the limit of 64 MB.`);
  // Unlike Blob.text(), FileReader heeds a byte-order mark.
  const reader = new FileReader();
  await new Promise((resolve) => {
    reader.onloadend = resolve;
    if (/\.xlsx$/i.test(chosen.name)) reader.readAsDataURL(chosen);
    else reader.readAsText(chosen);
  });
  if (reader.error) throw reader.error;
  if (!reader.result.trim()) throw new Error(`${chosen.name} is empty.`);
  if (/[\0\uFFFD]/.test(reader.result)) {
    throw new Error(`${chosen.name} is not UTF-8 text. Save it as UTF-8, or paste its text.`);
  }
  return reader.result;
}

async function start() {
  const options = Object.fromEntries(boxes().map((box) => [box.name, box.checked]));
  if (!recall("option call_agent")) delete options.call_agent; // the server knows where it gains
  const typed = $("patient").value.trim() || null;
  const patient = file && typed ? { record: file.text, additions: typed } : (typed ?? file?.text);
  const response = await post("/threads", { question: $("question").value, patient, options });
  const { thread_id } = await response.json();
  forget("new ");
  remember(`given ${thread_id}`, typed ?? file?.text);
  location.assign(pageOf(thread_id));
}
