// Form fields made from the server's OpenAPI document, so that each option is described once.

import { call } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { capitalized } from "../shared/words.js";
import { withCode } from "./widgets.js";

// The document lists choices by the alphabet.
export const WEEK = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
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
    return {
      ...plain(list ?? choices.at(-1)),
      ...schema,
      oneOrList,
      nullable: choices.length < anyOf.length,
    };
  }
  return $ref ? { ...plain(api.components.schemas[$ref.split("/").at(-1)]), ...schema } : schema;
}

const labelOf = (name) => capitalized(name.replaceAll("_", " "));

/**
 * A set of fields. `values` are what they start from, and otherwise their defaults. `wording` overrules the
 * document for some names: {help, choices, control, cells}, where `cells` is wording for an object's own fields.
 */
export class Fields {
  #controls = new Map();

  constructor(schema, values = {}, labels = {}, wording = {}) {
    Object.assign(this, { schema, values, labels, wording });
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
    const schema = { ...plain(this.schema.properties[name]), ...this.wording[name] };
    const label = this.labels[name] ?? labelOf(name);
    const usual = schema.default ?? schema["x-default"] ?? null;
    const control = controlFor(name, schema, this.values[name] ?? usual);
    const value = () => control.value() ?? (schema.nullable ? null : usual);
    const element = labelled(label, schema, control);
    if (!control.isGroup)
      Object.assign(control.element, { name, required: this.schema.required?.includes(name) });
    this.#controls.set(name, { element, label, value, before: JSON.stringify(value()) });
    return element;
  }

  /** A control throws if it cannot read what was typed. */
  #read(name) {
    const { element, label, value } = this.#controls.get(name);
    try {
      return value();
    } catch (problem) {
      element.closest("details")?.toggleAttribute("open", true);
      throw new Error(`${label}: ${problem.message}`);
    }
  }

  #all() {
    return [...this.#controls.keys()].map((name) => [name, this.#read(name)]);
  }

  /** Only what the person changed, so that a save never undoes what someone else changed meanwhile. */
  changes() {
    const isChanged = ([name, value]) => JSON.stringify(value) !== this.#controls.get(name).before;
    return Object.fromEntries(this.#all().filter(isChanged));
  }

  filled() {
    return Object.fromEntries(this.#all().filter(([, value]) => value != null));
  }

  /** A message of the server's, with each field called what the page calls it. */
  reworded(message) {
    return message.replace(/`(\w+)((?:[^\w`][^`]*)?)`/g, (whole, name, rest) => {
      const label = this.#controls.get(name)?.label;
      if (!label) return whole;
      const inner = /\.(\w+)$/.exec(rest)?.[1];
      return inner ? `“${labelOf(inner)}” of “${label}”` : `“${label}”${rest}`;
    });
  }
}

let helpCount = 0;

/** A control under its label, with its help. */
export function labelled(label, { help, description, type }, control) {
  const note = h("small", { id: `help-${helpCount++}` }, withCode(help ?? description ?? ""), control.hint);
  if (control.isGroup)
    return h("div.field.wide", { role: "group", ariaLabel: label }, h("span", label), note, control.element);
  control.element.ariaLabel = label;
  control.element.setAttribute("aria-describedby", note.id);
  if (type === "boolean") return h("label.field.switch", control.element, h("span", label), note);
  return h("label.field", h("span", label), control.element, control.extra, note);
}

/** Returns {element, value}. A score stays text, which the server reads digit for digit. */
function controlFor(name, schema, value) {
  if (schema.control) return schema.control(value);
  if (schema.type === "boolean") {
    const element = h("input", { type: "checkbox", checked: value === true });
    return { element, value: () => element.checked };
  }
  if (schema.enum) {
    const blank = schema.nullable || value == null ? [["", schema.choices?.[""] ?? "—"]] : [];
    const choices = Object.keys(schema.choices ?? {}).filter((each) => schema.enum.includes(each));
    const all = [...new Set([...choices, ...inOrder(schema.enum)])];
    return menuControl([...blank, ...all.map((each) => [each, schema.choices?.[each] ?? each])], value);
  }
  if (schema.pattern?.endsWith(":[0-5][0-9]$")) return timeControl(value);
  if (schema.contentMediaType === "application/json") return jsonControl(value);
  if (/text$/.test(name)) return templateControl(value);
  if (schema.properties) return recordControl(schema, value ?? {});
  if (schema.type === "object") return mapControl(schema, value);
  if (schema.type === "array") {
    const item = plain(schema.items);
    return item.properties
      ? rowsControl({ ...item, cells: schema.cells }, value ?? [])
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

/** `choices` are [value, label]. */
export function menuControl(choices, value) {
  const options = choices.map(([value, label]) => h("option", { value }, label));
  const element = h("select", { value: value ?? "" }, options);
  return { element, value: () => element.value || null };
}

let listCount = 0;

/** Text with a list to pick from. `read` turns what was typed into the value. */
export function suggestingControl(suggestions, value, read = (typed) => typed) {
  const options = suggestions.map((value) => h("option", { value }));
  const extra = h("datalist", { id: `suggestions-${listCount++}` }, options);
  const element = h("input", { value: value ?? "", autocomplete: "off", spellcheck: false });
  element.setAttribute("list", extra.id);
  return { element, extra, value: () => (element.value.trim() ? read(element.value.trim()) : null) };
}

const clock = (hour, minute = "00") => `${String(hour).padStart(2, "0")}:${minute}`;

/** Reads 4, 4:00, 04.00 and 4 pm alike. */
export function timeControl(value) {
  const hours = Array.from({ length: 24 }, (_, hour) => clock(hour));
  return suggestingControl(hours, value, (typed) => {
    const [, hour, minute, half] = /^(\d\d?)(?:[:.]?([0-5]\d))? *(?:([ap])\.?m\.?)?$/i.exec(typed) ?? [];
    if (!(hour <= (half ? 12 : 23)))
      throw new Error(`“${typed}” is not a time of day. Write one such as 04:00.`);
    return clock(half ? (hour % 12) + (/p/i.test(half) ? 12 : 0) : hour, minute);
  });
}

/** JSON whose numbers are written back digit for digit, in browsers that can. */
export const parseAsWritten = (json) =>
  JSON.parse(json, (_, value, context) =>
    typeof value === "number" && context ? JSON.rawJSON(context.source) : value,
  );

/** Text that is not JSON is sent as a string, unless it opens with a bracket. */
function jsonControl(json) {
  const element = h("input", { value: json == null ? "" : JSON.stringify(json), spellcheck: false });
  const value = () => {
    try {
      return parseAsWritten(element.value);
    } catch {
      if (/^\s*[{[]/.test(element.value))
        throw new Error(`${element.value} is not complete JSON. Check its quotes and brackets.`);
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
      .map((each) => (item.enum ? each.toLowerCase() : each).trim())
      .filter(Boolean);
    const unknown = item.enum && items.find((each) => !item.enum.includes(each));
    if (unknown) throw new Error(`“${unknown}” is not one of ${inOrder(item.enum).join(", ")}.`);
    if (schema.oneOrList && items.length === 1) return items[0];
    return items.length || !schema.nullable ? items : null;
  };
  return {
    element,
    value,
    hint: item.enum ? ` Any of: ${inOrder(item.enum).join(", ")}.` : " Separate them with commas.",
  };
}

/** An object's own fields. It is null while they are all empty. */
function recordControl({ properties, required = [], cells: wording = {} }, record, withHelp = true) {
  const cells = Object.entries(properties).map(([name, property]) => {
    const schema = { ...plain(property), nullable: true, ...(!withHelp && { help: "" }), ...wording[name] };
    const control = controlFor(name, schema, record[name]);
    const label = schema.label ?? labelOf(name);
    return { name, label, read: control.value, element: labelled(label, schema, control) };
  });
  const value = () => {
    const filled = cells.map(({ name, read }) => [name, read()]).filter(([, each]) => each != null);
    if (!filled.length) return null;
    const missing = cells.find(({ name, read }) => required.includes(name) && read() == null);
    if (missing) throw new Error(`Fill in “${missing.label}” too.`);
    return Object.fromEntries(filled);
  };
  const elements = cells.map((cell) => cell.element);
  return { element: h("div.cells", elements), value, isGroup: true };
}

/** A list of objects, a row for each. Empty rows are left out. */
export function rowsControl(schema, values) {
  const rows = new Set();
  const list = h("div.records");
  const adder = h("button", { type: "button", onclick: () => add({}).querySelector("input").focus() }, "Add");

  function add(record) {
    const control = recordControl(schema, record, false);
    const remove = () => {
      rows.delete(control);
      row.remove();
      adder.focus();
      list.dispatchEvent(new Event("change", { bubbles: true }));
    };
    const row = h("div", control.element, h("button.quiet", { type: "button", onclick: remove }, "Remove"));
    rows.add(control);
    return list.appendChild(row);
  }

  values.forEach(add);
  const value = () => [...rows].map((row) => row.value()).filter(Boolean);
  return { element: [list, adder], value, isGroup: true };
}

function mapControl(schema, map) {
  const pairs = Object.entries(map ?? {}).map(([name, value]) => ({ name, value }));
  const properties = { name: { type: "string" }, value: schema.additionalProperties };
  const rows = rowsControl({ properties, required: ["name", "value"], cells: schema.cells }, pairs);
  const value = () => {
    const entries = namedOnce(rows.value()).map(({ name, value }) => [name, value]);
    return entries.length ? Object.fromEntries(entries) : null;
  };
  return { ...rows, value };
}

/** For rows that the server keeps by name, where a second would replace the first. */
export function namedOnce(rows) {
  const twice = rows.find(({ name }, at) => rows.findIndex((other) => other.name === name) < at);
  if (twice) throw new Error(`Two are called “${twice.name}”. Give each its own name.`);
  return rows;
}

/** A card of fields that is folded away unless `open`. */
export const folded = (title, note, open, ...content) =>
  h("details.card", { open }, h("summary", h("h2", title), h("small", note)), content);
