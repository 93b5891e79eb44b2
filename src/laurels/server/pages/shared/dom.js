// Making elements. A string is only ever added as text, never parsed as markup.

/** h("p.note.wide", {hidden: true}, "text", child). The properties may be left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  return Object.assign(fill(element, children), properties);
}

/** Replace an element's children. Lists are flattened; null, undefined and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** Someone's own text, whose direction must not spill into what is around it. */
export const bdi = (text) => h("bdi", text);

/** The same, where only a string will do. */
export const isolated = (text) => `\u2068${text}\u2069`;

export const empty = (title, ...more) => h("div.empty", h("span.wreath"), h("h2", title), more);

/** `choices` are [value, label]. */
export function switcher(label, choices, chosen, choose) {
  const buttons = choices.map(([value, text]) =>
    h(
      "button",
      { type: "button", ariaPressed: value === chosen, onclick: () => value === chosen || choose(value) },
      text,
    ),
  );
  return h("div.switcher", { role: "group", ariaLabel: label }, buttons);
}

/** Fill an element with controls again, leaving the keyboard's focus at the same place among them. */
export function refill(element, ...children) {
  const controls = () => [...element.querySelectorAll("a, button, select, input")];
  const focused = controls().indexOf(document.activeElement);
  fill(element, children);
  controls()[focused]?.focus({ preventScroll: true });
}
