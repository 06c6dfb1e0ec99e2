// The bar in the question box: what is in focus, what is supposed, and ways to bring a case.

import { button, fill, h, root } from "./dom.js";
import { openForm } from "./form.js";
import { browse } from "./rows.js";
import { act, ask } from "./server.js";

export function focusBar(focus) {
  const chip = (label, verb, onclick, kind = "") =>
    h(
      "span",
      { class: `mea-chip ${kind}`, title: label },
      h("span", {}, label),
      button("×", onclick, { class: "mea-x mea-asks", "aria-label": `${verb} ${label}` }),
    );
  const bar = h("div", { id: "mea-focus", role: "group", "aria-label": "In focus" });
  if (!focus) return fill(bar, "Nothing is in focus");
  return fill(
    bar,
    "In focus",
    chip(focus.name, "Clear", () => act("clear_focus")),
    focus.supposed.length > 0 && (focus.subject.new_case ? "where" : "supposing"),
    focus.supposed.map((each) => chip(each.label, "Take back", () => ask(each.without), "mea-supposed")),
  );
}

export function tools(model, focus) {
  const subject = focus?.subject ?? {};
  const isOne = subject.row_ids?.length === 1 || subject.new_case || subject.texts;
  const { row_ids, texts, new_case, changes, words, replacement } = subject;
  const whatIf = () => openForm(model, `What if… (${focus.name})`, { row_ids, texts, new_case, changes, words, replacement });
  const bring = {
    table: ["New case", () => openForm(model, "A new case", { new_case: true })],
    text: ["Paste a text", () => openForm(model, "Your own text", {})],
    image: ["Upload a picture", () => root().querySelector("#upload-button-input").click()],
  };
  return h(
    "div",
    { id: "mea-tools" },
    button(`Browse ${model.noun}s`, () => browse(model), { id: "mea-browse" }),
    button(...bring[model.kind]),
    isOne && model.kind !== "image" && button("What if…", whatIf),
  );
}
