// The editor as the page of `glasstree edit`. Requests go to the server that sent the page.

import { mountEditor } from "./editor.js";

mountEditor(/** @type {HTMLElement} */ (document.getElementById("editor")), send);

/** @param {object} request */
async function send(request) {
  const token = new URLSearchParams(location.search).get("token");
  const response = await fetch("/api", {
    method: "POST",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(request),
  });
  if (!response.ok) {
    throw new Error(await response.text());
  }
  return response.json();
}
