// What an answer needs beyond Markdown: its fold, the way to a whole list, and being seen.

import { button, h, root } from "./dom.js";
import { browse } from "./rows.js";
import { call, complain } from "./server.js";

const announcer = h("div", { class: "sr-only", "aria-live": "polite" });
let lastSeen;
let resizes;

export function dressAnswers(model) {
  for (const heading of root().querySelectorAll(".ai-message h6:not([role])")) makeFold(heading);
  for (const link of root().querySelectorAll("a.inline-file[href$='/rows.csv']:only-child")) {
    const open = () => call(new URL("list", link.href)).then((view) => browse(model, [view]), complain);
    if (model) link.after(button("See the whole list", open));
  }
  showTheLatest();
}

/** Chainlit draws a message's text anew at times, so whether it is open is kept on the message. */
function makeFold(heading) {
  const message = heading.closest(".message-content");
  const tell = () => heading.setAttribute("aria-expanded", message.hasAttribute("data-open"));
  heading.setAttribute("role", "button");
  heading.tabIndex = 0;
  heading.onclick = () => {
    message.toggleAttribute("data-open");
    tell();
  };
  heading.onkeydown = (event) => {
    if (!["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    heading.click();
  };
  tell();
}

/** A new answer starts at the top of the page, below its question if there is room for both. */
function showTheLatest() {
  const messages = [...root().querySelectorAll("[data-step-type$=_message]")];
  const last = messages.at(-1);
  const id = last?.querySelector("[id^=step-]").id;
  if (id === lastSeen) return;
  lastSeen = id;
  resizes?.disconnect();
  if (!last) return;
  const question = messages.findLast((each) => each.dataset.stepType === "user_message") ?? last;
  holdInView(question, last, messages.slice(-2).includes(question));
  if (last === question) return;
  root().append(announcer);
  announcer.textContent = last.querySelector("[role=article]")?.textContent ?? "";
}

/** Charts arrive later and move things about, so this goes on until the person takes over. */
function holdInView(question, last, makesRoom) {
  const pane = last.closest(".overflow-y-auto");
  const [content, spacer] = pane.children;
  const top = (element) => element.getBoundingClientRect().top;
  let isHeld = true;
  pane.onwheel = pane.onpointerdown = pane.onkeydown = () => void (isHeld = false);
  resizes = new ResizeObserver(() => {
    if (!isHeld || !last.isConnected) return;
    const first = top(last) - top(question) < pane.clientHeight / 3 ? question : last;
    const shown = content.getBoundingClientRect().bottom - top(first);
    spacer.style.height = `${makesRoom ? Math.max(0, pane.clientHeight - shown) : 0}px`;
    pane.scrollTop += top(first) - top(pane);
  });
  resizes.observe(content);
  resizes.observe(pane);
}
