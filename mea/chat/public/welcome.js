// The first screen: what the model is, what it decides and what the data holds.

import { button, dialog, h } from "./dom.js";
import { rowList } from "./rows.js";

export function introduction(model) {
  const facts = Object.entries(model.facts).map(([name, text]) => h("div", {}, h("dt", {}, name), h("dd", {}, text)));
  if (model.columns.length) {
    facts.at(-1).lastChild.append(" ", button("See the columns", () => columns(model), { class: "mea-link" }));
  }
  return h(
    "section",
    { id: "mea-introduction" },
    h("h1", {}, "Ask the model why"),
    model.about && h("p", {}, model.about),
    h("dl", {}, facts),
  );
}

export const firstRows = (model) => rowList(model, model.views, model.kind === "table" ? 5 : 4);

function columns(model) {
  const keys = ["column", "meaning", "holds"].filter((key) => model.columns.some((line) => line[key]));
  const table = h(
    "table",
    {},
    h("thead", {}, h("tr", {}, keys.map((key) => h("th", { scope: "col" }, key[0].toUpperCase() + key.slice(1))))),
    h("tbody", {}, model.columns.map((line) => h("tr", {}, keys.map((key) => h("td", {}, line[key]))))),
  );
  dialog("The columns", () => h("div", { class: "mea-body mea-columns" }, table));
}
