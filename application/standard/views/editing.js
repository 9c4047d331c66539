// Editing a card: a control for each value that `apply_change` lets a person replace.

const LONGEST_LINE = 200;

function inputFor(schema, text) {
  if (schema.enum)
    return h(
      "select",
      schema.enum.map((value) => h("option", { value }, label(value))),
    );
  if (schema.maxLength > LONGEST_LINE || text.includes("\n")) return h("textarea", { rows: 3 });
  const type = schema.format === "date" ? "date" : /number|integer/.test(schema.type) && "number";
  return h("input", { type, step: type === "number" && "any", maxlength: schema.maxLength });
}

function controlFor(row, schema) {
  const [, figure, currency] = asAmount(row.to) || [];
  const text = figure?.replace(/\.00$/, "") ?? String(plain(row.to.name ?? row.to));
  const input = inputFor(schema, text);
  Object.assign(input, { value: text, ariaLabel: nameOfRow(row), required: true });
  const element = h("span.control", input, currency && h("small", currency));
  return { element, input, schema, shown: input.value };
}

/** By row. A list of references is set as a whole, and a name may not tell its members apart. */
function controlsFor({ card, editable }, editors = {}) {
  const isEditable = ({ field, to }) =>
    editable.includes(field) && editors[field] && isGiven(to) && to !== true && !Array.isArray(to);
  const rows = card.changes[0]?.fields.filter(isEditable) ?? [];
  return new Map(rows.map((row) => [row, controlFor(row, editors[row.field])]));
}

/** The first control with no value. The server takes a blank for "as it was", so none is sent. */
function blankAmong(controls) {
  const inputs = [...controls.values()].map(({ input }) => input);
  for (const input of inputs) input.ariaInvalid = input.value.trim() ? null : "true";
  return inputs.find((input) => input.ariaInvalid);
}

/** Only what was changed. Custom fields and tags have a row each, but are one input. */
function editsFrom(controls) {
  const edits = {};
  for (const [{ field, name }, { input, schema, shown }] of controls) {
    if (input.value === shown) continue;
    if (schema.type === "object") {
      edits[field] = { ...edits[field], [plain(name)]: input.value };
    } else if (schema.type === "array") {
      const alike = [...controls].filter(([row]) => row.field === field);
      edits[field] = alike.map(([, control]) => control.input.value);
    } else {
      edits[field] = input.value;
    }
  }
  return edits;
}
