// The page is plain ES modules with no build step. Its policy refuses inline script and style.
import { showAccount } from "./account.js";
import { showThread } from "./consult.js";
import { $ } from "./dom.js";
import { showHistory } from "./history.js";
import { showSetup, showStart } from "./start.js";

const threadId = new URLSearchParams(location.search).get("thread");

$("show-history").addEventListener("click", () => showHistory(threadId));
if (threadId) showThread(threadId);
else showStart();
showAccount(showSetup);
