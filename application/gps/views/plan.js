// What GPS's widgets share: an objective against its pace, and an action.

const PACES = {
  achieved: "accent",
  on_track: "good",
  at_risk: "warning",
  off_track: "bad",
  missed: "bad",
  not_started: "",
  unknown: "",
};

const pace = (status) => pill(label(status), PACES[status]);
const isCurrency = (unit) => Intl.supportedValuesOf("currency").includes(unit);
const initials = (name) =>
  name
    .split(/\s+/)
    .slice(0, 2)
    .map(([first]) => first)
    .join("")
    .toUpperCase();
const avatar = (name) => h("span.avatar.accent", { "aria-hidden": "true" }, initials(name));

/** A figure with its unit, if that is a sign and not a word. */
function signed(figure, unit, options) {
  if (isCurrency(unit)) return money(String(figure), unit, options);
  return `${number(figure, options)}${unit === "%" ? "%" : ""}`;
}

const measured = (figure, unit) =>
  signed(figure, unit) + (unit && unit !== "%" && !isCurrency(unit) ? ` ${unit}` : "");

function objectiveRow(objective) {
  const { status, unit, current_value: value, target } = objective;
  const { progress_percent: progress, expected_percent: expected } = objective;
  const meter = h(
    `div.meter.${PACES[status] ?? ""}`,
    { role: "img", "aria-label": `${progress ?? "Unknown "}% of the way, ${expected}% expected` },
    h("i", { style: { width: percent(progress / 100) } }),
    h("b", { style: { left: percent(expected / 100) } }),
  );
  return h(
    "li.objective",
    h(
      "div",
      link(objective.url, objective.title),
      h("small", h("bdi", objective.sync_problem ?? objective.owner?.name)),
    ),
    h(
      "div",
      h(
        "p",
        h("strong", isGiven(value) ? signed(value, unit) : "–"),
        h("small", `Target ${measured(target, unit)}`),
      ),
      meter,
    ),
    pace(status),
  );
}

/** `control` stands before it, in place of the mark of its status. */
function actionRow(action, control) {
  const { status, due_date: due, overdue } = action;
  return h(
    `li.action.${status}`,
    control || h("span.tick", { role: "img", "aria-label": label(status) }, icon("check")),
    h(
      "div",
      link(action.url, action.title),
      h("small", dotted(action.owner?.name, action.objective?.name)),
    ),
    status === "in_progress" && pill("In progress", "accent"),
    status === "cancelled" && pill("Cancelled"),
    due && h(`small.figure.${overdue ? "late" : ""}`, overdue && "Was due ", shortDay(due)),
  );
}

const group = (title, rows) =>
  rows.length > 0 && h("section", h("h2", title, h("small", number(rows.length))), h("ul", rows));
