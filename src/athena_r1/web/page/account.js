// Who is signed in, and the way in and out. A server that needs no key shows nothing here.
import { get } from "./api.js";
import { $, button, fill, h } from "./dom.js";
import { askForKey, isSignedIn, signOut } from "./key.js";

/** `onHealth` hears what the server says of itself, and again whenever a key is given. */
export function showAccount(onHealth = () => {}) {
  const show = async () => {
    const health = await get("/health").catch(() => null);
    if (!health) return;
    const name = health.user ? ["Signed in as ", h("strong", health.user)] : "Signed in";
    if (!health.agent) fill($("account"), button("Sign in", signIn, "cite"));
    else fill($("account"), isSignedIn() && [h("span", name), button("Sign out", signOut, "cite")]);
    onHealth(health);
  };
  addEventListener("keygiven", show);
  show();
}

async function signIn() {
  while ((await askForKey()) && !(await get("/health")).agent);
}
