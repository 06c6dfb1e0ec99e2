// Building elements. Strings become text nodes, so nothing from the data is ever read as markup.

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", class: "mea-button", onclick, ...attributes }, label);
}

/** The page's body or, in the widget, the top of its shadow tree. */
export const root = () => window.cl_shadowRootElement ?? document.body;

/** `content` is given the function that closes the dialog. */
export function dialog(title, content) {
  const close = () => box.close();
  const box = h(
    "dialog",
    {
      class: "mea-dialog",
      "aria-label": title,
      onclose: () => box.remove(),
      onmousedown: (event) => event.target === box && close(), // on the backdrop
    },
    h("header", {}, h("h2", {}, title), button("×", close, { class: "mea-x", "aria-label": "Close" })),
    content(close),
  );
  root().append(box);
  box.showModal();
}

/** Runs `work` after a pause in the calls. It can ask whether a later call has overtaken it. */
export function latest(work) {
  let calls = 0;
  return (pause = 0) => {
    const own = ++calls;
    const isCurrent = () => own === calls;
    setTimeout(() => isCurrent() && work(isCurrent), pause);
  };
}
