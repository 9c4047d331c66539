// A record of any kind, drawn from the shapes of its values.

const NOT_ROWS = new Set(["id", "url", "name", "title", "status", "currency", "tags", "archived"]);
const STATUS_TONES = { won: "good", done: "good", paid: "good", lost: "bad", disqualified: "bad" };

const isBareId = (value) => typeof value === "string" && /^[a-z_]+:[0-9a-z]+$/.test(value);
const isGroup = (value) =>
  value?.constructor === Object && !("untrusted" in value || "id" in value);
const isTable = (value) =>
  Array.isArray(value) && value.some((row) => isGroup(row) || Object.keys(row).length > 2);
const isAmount = (name, value, currency) =>
  currency && name.endsWith("amount") && typeof value === "string";

function cellOf(name, value, currency) {
  if (isAmount(name, value, currency)) return money(value, currency);
  return name.endsWith("currency_totals") ? moneys(value) : valueOf(value);
}

function tableOf(name, rows, currency) {
  const columns = [...new Set(rows.flatMap(Object.keys))].filter((column) => column !== "id");
  const isFigure = (column) =>
    rows.some((row) => typeof row[column] === "number" || isAmount(column, row[column], currency));
  const cell = (tag, column, content) => h(`${tag}.${isFigure(column) ? "figure" : ""}`, content);
  const line = (row) =>
    h(
      "tr",
      columns.map((c) => cell("td", c, cellOf(c, row[c], currency))),
    );
  const headings = h(
    "tr",
    columns.map((column) => cell("th", column, label(column))),
  );
  return h(
    "table",
    { "aria-label": label(name) },
    h("thead", headings),
    h("tbody", rows.map(line)),
  );
}

const isBlock = ([name, value]) =>
  isTable(value) || (isGroup(value) && !name.endsWith("currency_totals"));
const isShown = ([name, value]) => !NOT_ROWS.has(name) && !isBareId(value) && value?.length !== 0;

/** A list is a table. A group has its plain values beside its heading, and the rest below. */
function blockOf([name, value], currency) {
  if (isTable(value))
    return h("section.block", h("h2", label(name)), tableOf(name, value, currency));
  const fields = Object.entries(value).filter(isShown);
  const said = ([field, held]) => [label(field), " ", cellOf(field, held, value.currency)];
  const beside = fields.filter((field) => !isBlock(field)).map(said);
  const blocks = fields.filter(isBlock);
  const isOneTable = blocks.length === 1 && isTable(blocks[0][1]);
  return h(
    "section.block",
    h("h2", label(name), h("small", dotted(...beside))),
    isOneTable
      ? tableOf(name, blocks[0][1], value.currency)
      : blocks.map((block) => blockOf(block, value.currency)),
  );
}

function fieldsOf(fields, currency) {
  const shown = fields.filter(isShown);
  const row = ([name, value]) => rowOf(name, cellOf(name, value, currency));
  const rows = shown.filter((field) => !isBlock(field)).map(row);
  return [
    rows.length > 0 && h("dl.rows", rows),
    shown.filter(isBlock).map((block) => blockOf(block, currency)),
  ];
}

const rowOf = (name, value) => h("div", h("dt", h("bdi", label(name))), h("dd", value));

function showRecord(record) {
  const {
    custom_fields: custom = [],
    created_at: created,
    updated_at: updated,
    ...fields
  } = record;
  const { amount, ...besidesAmount } = fields;
  const hasAmount = isAmount("amount", amount, record.currency);
  const status = record.archived ? "archived" : plain(record.status);
  const inFull = async () => {
    const given = inWorkspace({ id: record.id, response_format: "detailed" });
    const { answer } = await attempt("fetch", given);
    if (answer) showRecord(answer);
  };
  show(
    header(
      dotted(WIDGET.product, kindOf(record.id)),
      record.name ?? record.title,
      status && pill(label(status), STATUS_TONES[status] ?? (record.archived ? "" : "accent")),
    ),
    hasAmount && h("dl.stats", stat("Amount", money(amount, record.currency))),
    record.tags &&
      h(
        "div.buttons",
        record.tags.map((tag) => pill(h("bdi", tag))),
      ),
    fieldsOf(Object.entries(hasAmount ? besidesAmount : fields), record.currency),
    custom.length > 0 &&
      h(
        "section",
        h("h2", "Custom fields"),
        h(
          "dl.rows",
          custom.map(({ name, value }) => rowOf(plain(name), valueOf(value))),
        ),
      ),
    footer(
      created
        ? dotted(`Created ${moment(created)}`, updated !== created && `Updated ${moment(updated)}`)
        : host.can.serverTools && button("Show every field", inFull),
      openLink(record.url),
    ),
  );
}

widget((answer) => (answer.change_id ? showChange(answer, {}) : showRecord(answer)));
