// Every node is built here, from text: nothing is ever parsed as HTML.

// Control and direction characters, with which a text could reverse a figure.
const UNPRINTABLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

export const $ = (id) => document.getElementById(id);

/** h("a.link", {href, onclick}, "text", child). Falsy children and attributes are left out. */
export function h(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...parts);
}

export function fill(element, ...children) {
  const printable = (child) => (typeof child === "string" ? child.replace(UNPRINTABLE, "") : child);
  element.replaceChildren(...children.flat(Infinity).filter(Boolean).map(printable));
  return element;
}

export function button(label, onclick, kind = "plain", attributes = {}) {
  return h(`button.${kind}`, { type: "button", onclick, ...attributes }, label);
}

export function link(url, text) {
  if (!/^https?:\/\//i.test(url)) return text;
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text);
}

export function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** Tell a screen reader, without moving the focus. */
export function announce(text) {
  $("announcer").textContent = text;
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function submitOnControlEnter(form) {
  // As `onkeydown`, a handler that returned false would cancel the key.
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit();
  });
}

/** A handler that runs one `action` at a time, and shows its failure in `alert`. */
export function attempt(alert, action) {
  let busy = false;
  return async (event) => {
    event?.preventDefault();
    if (busy) return;
    busy = true;
    alert.textContent = "";
    event?.target.setAttribute("aria-busy", "true");
    try {
      await action(event);
    } catch (error) {
      alert.textContent = error.message;
    } finally {
      busy = false;
      event?.target.removeAttribute("aria-busy");
    }
  };
}
