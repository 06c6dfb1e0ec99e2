// The form for a new case or a what-if, with the model's output for it as it stands.

import { button, dialog, fill, h, latest } from "./dom.js";
import { ask, call, complain } from "./server.js";

const MANY_FIELDS = 16;

/** `subject` is the request that names what the form starts from. */
export async function openForm(model, title, subject) {
  const fields = await call("page/form", subject).catch(complain);
  if (fields) dialog(title, (close) => form(model, subject, fields, close));
}

function form(model, subject, fields, close) {
  const isNewCase = model.kind === "table" && !subject.row_ids;
  const preview = h("output");
  const asGiven = h("input", { type: "checkbox", onchange: () => update() });
  const controls = fields.map((field) => control(field, model.kind === "table", update));
  // A typical value that nobody confirmed is a guess, and the answer then says so.
  const counts = (each) => (isNewCase ? asGiven.checked || each.isGiven() : each.isChanged());

  function request() {
    if (model.kind === "text") {
      const isSame = subject.row_ids && !controls.some(counts);
      const texts = controls.map((each) => each.input.value);
      return { operations: ["most_responsible"], ...(isSame ? subject : { texts }) };
    }
    const changes = controls.filter(counts).flatMap((each) => each.changes());
    return { operations: ["predict"], row_ids: subject.row_ids, new_case: isNewCase, changes };
  }

  const predict = latest(async (isCurrent) => {
    if (model.kind === "text" && !controls.some((each) => each.input.value.trim())) return fill(preview);
    const reply = await call("page/preview", request()).catch((error) => error);
    if (!isCurrent()) return;
    preview.removeAttribute("aria-busy");
    fill(preview, reply.message ? h("span", { class: "mea-error" }, reply.message) : ["The model says ", h("b", {}, reply.text)]);
  });

  function update(pause = 200) {
    for (const each of controls) each.element.classList.toggle("mea-changed", counts(each));
    preview.setAttribute("aria-busy", true);
    predict(pause);
  }

  function submit(event) {
    event.preventDefault();
    ask(request());
    close();
  }

  function reset() {
    controls.forEach((each) => each.reset());
    asGiven.checked = false;
    update();
  }

  function narrow({ target }) {
    const has = (each) => each.element.textContent.toLowerCase().includes(target.value.toLowerCase());
    for (const each of controls) each.element.hidden = !has(each);
  }

  update(0);
  const find = { type: "search", placeholder: "Find a column", "aria-label": "Find a column", oninput: narrow };
  return h(
    "form",
    { class: "mea-form", onsubmit: submit },
    h(
      "div",
      { class: "mea-body" },
      isNewCase && h("p", { class: "mea-note" }, "It starts from typical values. Change the ones that you know."),
      fields.length > MANY_FIELDS && h("input", find),
      h("div", { class: "mea-fields" }, controls.map((each) => each.element)),
      isNewCase && h("label", { class: "mea-check" }, asGiven, "The values that I left are right too"),
    ),
    h(
      "footer",
      {},
      preview,
      button("Reset", reset),
      h("button", { class: "mea-button mea-primary mea-asks" }, "Ask"),
    ),
  );
}

function control(field, isCell, onInput) {
  const { kind, name, options } = field;
  const id = `mea-field-${Math.random().toString(36).slice(2)}`;
  const shown = (value) => String(value ?? "");
  let isGiven = field.given;
  const input = {
    choice: () => h("select", { id }, options.map((option, at) => h("option", { value: at }, option.label))),
    number: () => h("input", { id, type: "number", step: field.whole ? 1 : "any", placeholder: "not recorded" }),
    text: () => h("textarea", { id, rows: isCell ? 2 : 5, required: !isCell, autofocus: !isCell }),
    line: () => h("input", { id }),
  }[kind]();
  const slider = kind === "number" && sliderFor(field);

  function set(value, given) {
    input.value = shown(value);
    if (slider) slider.value = input.value;
    isGiven = given;
  }

  set(field.original, false);
  const original = input.value; // as the browser spells it
  set(field.value, field.given);
  for (const each of slider ? [input, slider] : [input]) {
    each.addEventListener("input", () => {
      (each === input ? slider || {} : input).value = each.value;
      isGiven = true;
      onInput();
    });
  }

  function changes() {
    if (kind === "choice") return options[input.value]?.changes ?? [];
    const value = input.value === "" ? null : kind === "number" ? Number(input.value) : input.value;
    return [{ feature: name, action: "set", value }];
  }

  const was = kind === "choice" ? options[field.original]?.label : shown(field.original);
  const element = h(
    "div",
    { class: `mea-field mea-${kind}` },
    h("label", { for: id }, name),
    h("small", {}, field.meaning, kind !== "text" && was && h("span", { class: "mea-was" }, `Was ${was}`)),
    h("div", {}, input, slider),
  );
  return {
    element,
    input,
    changes,
    isGiven: () => isGiven,
    isChanged: () => input.value !== original,
    reset: () => set(field.original, false),
  };
}

function sliderFor({ name, low, high, step }) {
  const min = Number((Math.ceil(low / step) * step).toPrecision(12)); // so that it stops at round values
  return h("input", { type: "range", min, max: high, step, "aria-label": `Slide ${name}` });
}
