// MEA's additions to Chainlit's page and to its widget. Chainlit draws its page with React, so
// these are put back whenever it has drawn something anew.

import { dressAnswers } from "./answers.js";
import { focusBar, tools } from "./bar.js";
import { h, root } from "./dom.js";
import { address, base, call, state } from "./server.js";
import { firstRows, introduction } from "./welcome.js";

const LABELS = {
  "#chat-input": "Your question",
  "#chat-submit": "Send",
  "#stop-button": "Stop",
  "#upload-button, #upload-button-loading": "Attach a picture",
  "#search-chats-button": "Search chats",
  "#new-chat-button": "New chat",
  "#sidebar-trigger-button": "Show or hide the list of chats",
  "#thread-options": "Rename or delete this chat",
  "#chainlit-copilot-button": "Ask the model",
  "button:has(> .lucide-copy)": "Copy the answer",
  "button:has(> .lucide-arrow-down)": "Go to the end",
  "button:has(> .lucide-maximize), button:has(> .lucide-minimize)": "Change the size",
};
const isWidget = !document.querySelector("meta[property='og:root_path']");
let model;
let asking; // for the model's overview
let heard;

const find = (selector) => root().querySelector(selector);

function draw() {
  for (const [selector, label] of Object.entries(LABELS)) {
    for (const each of root().querySelectorAll(`:is(${selector}):not([aria-label='${label}'])`)) {
      each.setAttribute("aria-label", label);
    }
  }
  dressAnswers(model);
  const box = find("#message-composer");
  if (!isCurrent()) removeBar();
  else if (model && box && !find("#mea-focus")) {
    box.append(focusBar(state.focus));
    box.querySelector(":scope > .justify-between").append(tools(model, state.focus));
  }
  if (model && !find("#mea-introduction")) {
    find(".welcome-screen")?.prepend(introduction(model));
    find("#welcome-screen")?.append(firstRows(model)); // The widget has no room for them.
  }
  const isReady = isCurrent() && find("#chat-submit") && !find("#session-error");
  for (const each of root().querySelectorAll(".mea-asks")) each.inert = !isReady;
}

/** False from when the person turns to another chat until the server has spoken of that one. */
function isCurrent() {
  if (!state.session || (state.chat && find(".welcome-screen"))) return false;
  return isWidget || [undefined, state.chat].includes(chatInAddress());
}

const chatInAddress = () => location.pathname.slice(base.pathname.length).match(/^thread\/(.+)/)?.[1];

function removeBar() {
  for (const each of root().querySelectorAll("#mea-focus, #mea-tools")) each.remove();
}

function hear({ name, args }) {
  if (name !== "mea" || args === heard) return; // Chainlit repeats the last when it draws anew.
  Object.assign(state, (heard = args));
  removeBar();
  // Chainlit does this only for a page at the root of its site.
  if (state.chat && !isWidget && base.pathname !== "/" && !chatInAddress() && !find(".welcome-screen")) {
    history.replaceState(history.state, "", address(`thread/${state.chat}`));
  }
  asking ??= call("page/overview").then(
    (overview) => {
      model = overview;
      draw();
    },
    (error) => {
      asking = null; // It is tried again after the next question.
      find(".welcome-screen")?.append(h("p", { class: "mea-note" }, error.message));
    },
  );
  draw();
}

function watch() {
  if (isWidget && !window.cl_shadowRootElement) return setTimeout(watch, 200); // not mounted yet
  const sheet = (name) => h("link", { rel: "stylesheet", href: address(`public/${name}.css`) });
  if (isWidget) root().getRootNode().append(sheet("chat"), sheet("panels"));
  else document.head.append(sheet("panels"));
  root().addEventListener("click", ({ target }) => {
    if (target.closest("#new-chat-button")) state.session = null;
    draw();
  });
  new MutationObserver(draw).observe(root(), { childList: true, subtree: true, attributeFilter: ["id"] });
  draw();
}

window.addEventListener("chainlit-call-fn", ({ detail }) => hear(detail));
watch();
