// A card: what a change does to each record, from what to what.

const OPERATIONS = {
  create: ["New", "good"],
  edit: ["Edit", "accent"],
  remove: ["Remove", "bad"],
};
const RECORDS_OPEN = 3;

const kindOf = (id) => label(id.split(":")[0]);
const asAmount = (value) => typeof value === "string" && value.match(/^(-?[\d.]+) ([A-Z]{3})$/);

/** A field's value. Only what is not fenced is ours to reformat. */
function valueOf(value) {
  if (!isGiven(value)) return h("span.faint", value === false ? "No" : "Empty");
  if (value === true) return "Yes";
  if (typeof value === "number") return number(value);
  if (Array.isArray(value)) return dotted(...value.map(valueOf));
  if (typeof value === "object") {
    const name = value.untrusted ?? value.name;
    return name ? h("bdi.prose", name) : h("span.faint", "Hidden");
  }
  if (asAmount(value)) return money(...asAmount(value).slice(1));
  if (/^\d{4}-\d\d-\d\d$/.test(value)) return day(value);
  if (/^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(value)) return moment(value);
  return /^[a-z][a-z_]*$/.test(value) ? label(value) : value;
}

const nameOfRow = (row) => label(plain(row.name) ?? row.field);

/** `controls` holds, for each row that is being edited, what stands in for its new value. */
function rowsOf({ operation, fields }, { controls, edited = [] } = {}) {
  if (fields.length === 0) return h("p.faint", "Its values stay as they are.");
  const rows = fields.map((row) => {
    const to = controls?.get(row)?.element ?? h("span", valueOf(row.to));
    const mark = edited.includes(row.field) && h("small", "Edited");
    return h(
      "div",
      h("dt", h("bdi", nameOfRow(row))),
      operation !== "create" && h("dd.from", h("span.unseen", "from "), valueOf(row.from)),
      operation === "edit" && icon("arrow"),
      operation !== "remove" && h("dd.to", h("span.unseen", "to "), to, mark),
    );
  });
  return h(`dl.rows.${operation}`, rows);
}

function countOf({ operation, kind, count, totals, totals_before: before }) {
  const worth = before ? `${moneys(before) || "0"} → ${moneys(totals) || "0"}` : moneys(totals);
  const [words, tone] = OPERATIONS[operation];
  return stat(dotted(h(`span.toned.${tone}`, words), kindOf(kind)), number(count), worth);
}

const namesOf = ({ fields }) => [...new Set(fields.map(nameOfRow))].join(", ");

/** What a rewind leaves, and why. */
function leftoversOf({ leftovers, leftovers_not_shown: more }) {
  const row = ({ record, summary, why }) =>
    h("li", h("strong", record ? valueOf(record) : summary), " ", h("bdi", why));
  return h(
    "details",
    { open: leftovers.length <= RECORDS_OPEN && "" },
    h("summary", icon("next"), h("strong", "What stays, and why")),
    h("ul.notes", leftovers.map(row), more && h("li", `And ${number(more)} more.`)),
  );
}

/** `options` are for the main record's rows. */
function cardBody(card, options) {
  const { changes, counts = [], notes = [], items = [], records_not_shown: more } = card;
  const leftOut = ({ index, error }) =>
    notice({ ...error, message: `Item ${index + 1} is left out. ${error.message}` });
  const folded = (change, index) =>
    h(
      "details",
      { open: (index === 0 || changes.length <= RECORDS_OPEN) && "" },
      h(
        "summary",
        icon("next"),
        h("strong", h("bdi", change.name)),
        h("small", dotted(kindOf(change.id), change.operation === "edit" && namesOf(change))),
        pill(...OPERATIONS[change.operation]),
      ),
      rowsOf(change, index === 0 ? options : {}),
    );
  return [
    counts.length > 0 && h("dl.stats", counts.map(countOf)),
    counts.length > 0 || card.rewind
      ? changes.length > 0 &&
        h("div.records", changes.map(folded), more && h("p.faint", `And ${number(more)} more.`))
      : changes.map((change) => rowsOf(change, options)),
    card.rewind?.leftovers.length > 0 && h("div.records", leftoversOf(card.rewind)),
    items.filter((item) => item.error).map(leftOut),
    notes.length > 0 &&
      h(
        "ul.notes",
        notes.map((note) => h("li", h("bdi", note))),
      ),
  ];
}
