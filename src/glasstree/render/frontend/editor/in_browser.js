// The editor as the page of `glasstree edit`. Requests go to the server that sent the page.

import { mountEditor } from "./editor.js";

// A request that is kept alive still arrives if the page is closed. Browsers allow that for 64 KB in all.
const MAX_KEPT_ALIVE = 12_000;

mountEditor(/** @type {HTMLElement} */ (document.getElementById("editor")), send);

/** @param {object} request */
async function send(request) {
  const token = new URLSearchParams(location.search).get("token");
  const body = JSON.stringify(request);
  const response = await fetch("/api", {
    method: "POST",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body,
    keepalive: body.length < MAX_KEPT_ALIVE,
  });
  if (!response.ok) {
    throw new Error(await response.text());
  }
  return response.json();
}
