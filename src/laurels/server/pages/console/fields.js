// Form fields made from the server's OpenAPI document, so that each option is described once.

import { call } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { capitalized } from "../shared/words.js";
import { withCode } from "./widgets.js";

const CHOICES = {
  desc: "desc: highest first",
  asc: "asc: lowest first",
  first: "first to get there wins",
  shared: "shared rank",
  dense: "shared rank, with no gap after it",
};

// The document lists choices by the alphabet.
const WEEK = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const inOrder = (choices) => choices.toSorted((one, other) => WEEK.indexOf(one) - WEEK.indexOf(other));

let api;

export async function openApi() {
  return (api ??= await call("GET", "openapi.json"));
}

/** A schema without its reference or its null. An integer-or-number, which is a score, becomes a number. */
function plain({ anyOf, $ref, ...schema }) {
  const choices = anyOf?.filter((choice) => choice.type !== "null");
  if (choices) {
    const list = choices.find((choice) => choice.type === "array");
    const oneOrList = list && choices.length > 1;
    return { ...plain(list ?? choices.at(-1)), ...schema, oneOrList, nullable: choices.length < anyOf.length };
  }
  return $ref ? { ...plain(api.components.schemas[$ref.split("/").at(-1)]), ...schema } : schema;
}

const labelOf = (name) => capitalized(name.replaceAll("_", " "));

/** A set of fields. `values` are what they start from, and otherwise their defaults. */
export class Fields {
  #controls = new Map();

  constructor(schema, values = {}, labels = {}) {
    Object.assign(this, { schema, values, labels });
  }

  /** The names that are not on the page yet. */
  rest(...except) {
    return Object.keys(this.schema.properties).filter(
      (name) => !this.#controls.has(name) && !except.includes(name),
    );
  }

  grid(...names) {
    return h(
      "div.fields",
      names.flat().map((name) => this.#field(name)),
    );
  }

  #field(name) {
    const schema = plain(this.schema.properties[name]);
    const label = this.labels[name] ?? labelOf(name);
    const control = controlFor(name, schema, this.values[name] ?? schema.default ?? schema["x-default"] ?? null);
    this.#controls.set(name, { ...control, before: JSON.stringify(control.value()) });
    const help = h("small", withCode(schema.description ?? ""), control.hint);
    if (control.isGroup)
      return h(
        "div.field.wide",
        { role: "group", ariaLabel: label },
        h("span", label),
        help,
        control.element,
      );
    Object.assign(control.element, {
      name,
      ariaLabel: label,
      required: this.schema.required?.includes(name),
    });
    if (schema.type === "boolean") return h("label.field.switch", control.element, h("span", label), help);
    return h("label.field", h("span", label), control.element, help);
  }

  /** Only what the person changed, so that a save never undoes what someone else changed meanwhile. */
  changes() {
    const changed = [...this.#controls].filter(([, { value, before }]) => JSON.stringify(value()) !== before);
    return Object.fromEntries(changed.map(([name, { value }]) => [name, value()]));
  }

  filled() {
    const all = [...this.#controls].map(([name, { value }]) => [name, value()]);
    return Object.fromEntries(all.filter(([, value]) => value != null));
  }
}

/** Returns {element, value}. A score stays text, which the server reads digit for digit. */
function controlFor(name, schema, value) {
  if (schema.type === "boolean") {
    const element = h("input", { type: "checkbox", checked: value === true });
    return { element, value: () => element.checked };
  }
  if (schema.enum) {
    const blank = (schema.nullable || value == null) && h("option", { value: "" }, "—");
    const element = h(
      "select",
      { value: value ?? "" },
      blank,
      inOrder(schema.enum).map((each) => h("option", { value: each }, CHOICES[each] ?? each)),
    );
    return { element, value: () => element.value || null };
  }
  if (schema.contentMediaType === "application/json") return jsonControl(value);
  if (/text$/.test(name)) return templateControl(value);
  if (schema.properties) return recordControl(schema.properties, value ?? {});
  if (schema.type === "object") return mapControl(schema, value);
  if (schema.type === "array") {
    const item = plain(schema.items);
    return item.properties
      ? rowsControl(item.properties, value ?? [])
      : listControl(schema, item, [value ?? []].flat());
  }
  if (schema.type === "integer") {
    const { minimum: min = "", maximum: max = "" } = schema;
    const element = h("input", { type: "number", min, max, value: value ?? "" });
    return { element, value: () => (element.value === "" ? null : element.valueAsNumber) };
  }
  const element = h(name === "private_key" ? "textarea" : "input", {
    value: value ?? "",
    dir: "auto",
  });
  Object.assign(element, { autocomplete: "off", spellcheck: false });
  if (schema.type === "number")
    Object.assign(element, {
      pattern: String.raw`-?\d+(\.\d+)?([eE][+\-]?\d+)?`,
      title: "A number, such as 12.5",
    });
  return { element, value: () => element.value.trim() || null };
}

/** Text that is not JSON is sent as a string. */
function jsonControl(json) {
  const element = h("input", { value: json == null ? "" : JSON.stringify(json), spellcheck: false });
  const value = () => {
    try {
      return JSON.parse(element.value);
    } catch {
      return element.value.trim() || null;
    }
  };
  return { element, value };
}

/** A digest's text. Its translations are written as JSON, which no template can be mistaken for. */
function templateControl(text) {
  const shown = typeof text === "object" && text ? JSON.stringify(text, null, 2) : text;
  const element = h("textarea", { value: shown ?? "", dir: "auto", autocomplete: "off", spellcheck: false });
  const value = () => {
    const typed = element.value.trim();
    return /^\{\s*"/.test(typed) ? JSON.parse(typed) : typed || null;
  };
  return { element, value };
}

function listControl(schema, item, values) {
  const element = h("input", { value: values.join(", "), autocomplete: "off", spellcheck: false });
  const value = () => {
    const items = element.value
      .split(",")
      .map((each) => each.trim())
      .filter(Boolean);
    if (schema.oneOrList && items.length === 1) return items[0];
    return items.length || !schema.nullable ? items : null;
  };
  return {
    element,
    value,
    hint: item.enum ? ` Any of: ${inOrder(item.enum).join(", ")}.` : " Separate them with commas.",
  };
}

function rowsControl(properties, values) {
  const rows = new Set();
  const list = h("div.rows");

  function add(values) {
    const cells = Object.entries(properties).map(([name, schema]) => {
      const control = controlFor(name, plain(schema), values[name]);
      Object.assign(control.element, { ariaLabel: labelOf(name), placeholder: labelOf(name) });
      return [name, control];
    });
    const remove = () => rows.delete(cells) && row.remove();
    const row = h(
      "div",
      cells.map(([, { element }]) => element),
      h("button.quiet", { type: "button", onclick: remove }, "Remove"),
    );
    rows.add(cells);
    return list.appendChild(row);
  }

  values.forEach(add);
  const adder = h("button", { type: "button", onclick: () => add({}).firstChild.focus() }, "Add");
  const value = () =>
    [...rows]
      .map((cells) => Object.fromEntries(cells.map(([name, control]) => [name, control.value()])))
      .filter((row) => Object.values(row).some((cell) => cell != null));
  return { element: [list, adder], value, isGroup: true };
}

/** An object with fixed fields. It is null while they are all empty. */
function recordControl(properties, record) {
  const cells = Object.entries(properties).map(([name, schema]) => {
    const control = controlFor(name, { ...plain(schema), nullable: true }, record[name]);
    Object.assign(control.element, { ariaLabel: labelOf(name) });
    const help = h("small", schema.description ?? "", control.hint);
    return [name, control, h("label.field", h("span", labelOf(name)), control.element, help)];
  });
  const value = () => {
    const filled = cells.map(([name, control]) => [name, control.value()]).filter(([, each]) => each != null);
    return filled.length ? Object.fromEntries(filled) : null;
  };
  const labels = cells.map((cell) => cell[2]);
  return { element: h("div.fields", labels), value, isGroup: true };
}

function mapControl(schema, map) {
  const pairs = Object.entries(map ?? {}).map(([name, value]) => ({ name, value }));
  const rows = rowsControl({ name: { type: "string" }, value: schema.additionalProperties }, pairs);
  const value = () => {
    const entries = rows.value().map(({ name, value }) => [name ?? "", value]);
    return entries.length ? Object.fromEntries(entries) : null;
  };
  return { ...rows, value };
}

/** A card of fields that is folded away unless `open`. */
export const folded = (title, note, open, ...content) =>
  h("details.card", { open }, h("summary", h("h2", title), h("small", note)), content);
