// The browser's own modal dialog keeps the focus inside, closes on Escape and gives the focus back.
import { button, fill, h } from "./dom.js";

export function openDialog(kind, title, ...content) {
  const body = h("div.body", content);
  const close = button("Close", () => dialog.close());
  const dialog = h(
    `dialog.${kind}`,
    {
      "aria-label": title,
      onclose: () => dialog.remove(),
      onmousedown: (event) => event.target === dialog && dialog.close(),
    },
    h("header", h("h2", title), close),
    body,
  );
  document.body.append(dialog);
  dialog.showModal();
  return { dialog, body };
}

/** Whether the person chose `yes`. The focus starts on `no`, and Escape means that too. */
export function confirmed(title, text, yes, no) {
  const choices = h("div.row", h("button.primary", { value: "yes" }, yes), h("button.plain", { autofocus: true }, no));
  const { dialog } = openDialog("small", title, h("p", text), h("form", { method: "dialog" }, choices));
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}

export const alertLine = (text) => h("p.alert", { role: "alert" }, text);

/** Fill `element` with what `load` gives, or with the reason why it failed. */
export async function loadInto(element, waiting, load) {
  fill(element, h("p.aside", { role: "status" }, waiting));
  try {
    fill(element, await load());
  } catch (error) {
    fill(element, alertLine(error.message));
  }
}
