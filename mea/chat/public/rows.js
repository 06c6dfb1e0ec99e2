// Browsing, searching and picking a row, a text or a picture.

import { button, dialog, fill, h, latest } from "./dom.js";
import { address, ask, call } from "./server.js";

/** `views` are the lists to choose among, each a label and a request. */
export function rowList(model, views, size, onPick = () => {}) {
  let start = 0;
  const chosen = h(
    "select",
    { "aria-label": "Which to list", hidden: views.length < 2, onchange: () => turnTo(0) },
    views.map((view) => h("option", {}, view.label)),
  );
  const label = `Search the ${model.noun}s`;
  const search = h("input", {
    type: "search",
    maxlength: 200,
    placeholder: label,
    "aria-label": label,
    oninput: () => turnTo(0, 250),
  });
  const body = h("div", { class: "mea-list" }, h("p", { class: "mea-note" }, "Loading…"));
  const footer = h("footer");

  function turnTo(first, pause) {
    start = first;
    body.setAttribute("aria-busy", true);
    load(pause);
  }

  function pick(row) {
    onPick();
    ask({ operations: ["most_responsible"], row_ids: [row.id], changes: request().changes });
  }

  const request = () => views[chosen.selectedIndex].request;
  const load = latest(async (isCurrent) => {
    const query = { request: JSON.stringify(request()), search: search.value };
    const page = await call(address("page/rows", { ...query, start, size })).catch((error) => error);
    if (!isCurrent()) return;
    body.removeAttribute("aria-busy");
    if (!page.total) {
      fill(body, h("p", { class: "mea-note", role: "status" }, page.message ?? "Nothing matches."));
      return fill(footer);
    }
    fill(body, (model.kind === "table" ? table : cards)(page, pick, model));
    const end = start + page.rows.length;
    const [from, to, total] = [start + 1, end, page.total].map((each) => each.toLocaleString("en"));
    const focused = footer.querySelector(":focus")?.textContent;
    fill(
      footer,
      h("span", { role: "status" }, `${from}–${to} of ${total}`),
      button("Previous", () => turnTo(Math.max(0, start - size)), { disabled: start === 0 }),
      button("Next", () => turnTo(end), { disabled: end >= page.total }),
      h("a", { href: address("page/rows.csv", query), target: "_blank" }, "Download as CSV"),
      page.notes.map((note) => h("p", { class: "mea-note" }, note)),
    );
    [...footer.children].find((each) => each.textContent === focused)?.focus();
  });
  load();
  const hint = h("span", {}, `Pick a ${model.noun} to ask why`);
  return h("section", { class: "mea-rows" }, h("header", {}, hint, chosen, search), body, footer);
}

export function browse(model, views = model.views) {
  const title = views.length > 1 ? `The ${model.noun}s` : views[0].label;
  dialog(title, (close) => rowList(model, views, model.kind === "image" ? 12 : 10, close));
}

function said(row, at) {
  const isDecision = at === 0;
  return [
    h("span", { class: isDecision && "mea-decision" }, row.said[at]),
    isDecision && row.wrong && h("span", { class: "mea-wrong" }, "mistake"),
  ];
}

function table(page, pick) {
  const heading = (name, title) => h("th", { scope: "col", title }, name);
  const line = (row) =>
    h(
      "tr",
      { class: "mea-asks", onclick: () => pick(row) },
      h("th", { scope: "row" }, h("button", { type: "button", "aria-label": `Row ${row.id}` }, String(row.id))),
      row.said.map((_, at) => h("td", {}, said(row, at))),
      row.cells.map((cell) => h("td", { title: cell }, cell)),
    );
  const headings = [
    ["Row", ...page.said].map((name) => heading(name)),
    page.columns.map((column) => heading(column.name, column.meaning)),
  ];
  return h("table", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, page.rows.map(line)));
}

function cards(page, pick, model) {
  const card = (row) =>
    h(
      "button",
      { type: "button", class: "mea-card mea-asks", onclick: () => pick(row) },
      model.kind === "image" && h("img", { src: address(`page/pictures/${row.position}`), alt: "" }),
      h("span", { class: "mea-said" }, h("b", {}, `Row ${row.id} `), said(row, 0)),
      model.kind === "text" && row.cells.slice(0, model.texts).map((text) => h("q", {}, text)),
      h("small", {}, row.said.slice(1).map((value, at) => h("span", {}, `${page.said[at + 1]}: ${value} `))),
    );
  return h("div", { class: `mea-cards mea-${model.kind}s` }, page.rows.map(card));
}
