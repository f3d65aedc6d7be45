// The server's key, asked for when a request is refused and kept until the tab is closed.
import { alertLine, openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { recall, remember } from "./drafts.js";

let asking = null;

export function authorization() {
  const key = recall("key");
  return key ? { Authorization: `Bearer ${key}` } : {};
}

export const isSignedIn = () => Boolean(recall("key"));

/** Unsent text goes with the key, since the next person at this screen must not see it. */
export function signOut() {
  sessionStorage.clear();
  location.replace("/");
}

/** Whether a key was given. Requests that are refused together share one dialog. */
export function askForKey() {
  asking ??= new Promise((resolve) => {
    const field = h("input", {
      id: "key",
      type: "password",
      required: true,
      autofocus: true,
      autocomplete: "current-password",
      pattern: "\\s*[!-~]+\\s*",
    });
    const form = h(
      "form",
      { method: "dialog", onsubmit: () => remember("key", field.value.trim()) },
      recall("key") && alertLine("That key was not accepted."),
      h("label", { for: "key" }, "Key"),
      field,
      h("p.aside", "Whoever runs this server can give you one. It is kept until you sign out or close this tab."),
      h("button.primary", { value: "given" }, "Continue"),
    );
    const { dialog } = openDialog("small", "Sign in", form);
    dialog.addEventListener("close", () => {
      asking = null;
      if (dialog.returnValue === "given") dispatchEvent(new Event("keygiven"));
      resolve(dialog.returnValue === "given");
    });
  });
  return asking;
}
