const FULL_DAY = 8;

function showWeek(week) {
  const { days, rows, person, organization_id } = week;

  function turn(name, words, offset) {
    async function act() {
      const week_of = new Date(Date.parse(days[0]) + offset * 86_400_000)
        .toISOString()
        .slice(0, 10);
      const { answer } = await attempt("get_timesheet", {
        organization_id,
        person: person.id,
        week_of,
      });
      if (answer) showWeek(answer);
    }
    return button(icon(name), act, { kind: "turn", "aria-label": words, "data-key": name });
  }

  const heading = (date) =>
    h(
      "th.hours",
      { scope: "col", "aria-current": date === week.as_of && "date" },
      day(date, { weekday: "short" }),
      h("strong", day(date, { day: "numeric" })),
    );
  const cell = (hours) => {
    const background = `color-mix(in srgb, var(--accent) ${8 + Math.min(hours / FULL_DAY, 1) * 30}%, transparent)`;
    return h(
      "td.hours",
      hours ? h("span", { style: { background } }, number(hours)) : h("span.faint", "–"),
    );
  };
  const line = (title, cells, total) =>
    h(
      "tr",
      h("th", { scope: "row" }, h("bdi", title)),
      cells,
      h("td.figure", h("strong", number(total))),
    );
  const table = () =>
    h(
      "table.week",
      h(
        "thead",
        h(
          "tr",
          h("th", { scope: "col" }, "Work"),
          days.map(heading),
          h("th.figure", { scope: "col" }, "Hours"),
        ),
      ),
      h(
        "tbody",
        rows.map((row) => line(row.title, row.hours.map(cell), row.total_hours)),
      ),
      h(
        "tfoot",
        line(
          "Total",
          week.hours.map((hours) => h("td.hours", hours ? number(hours) : "")),
          week.total_hours,
        ),
      ),
    );

  show(
    header(
      dotted("Timesheet", person.name),
      `${shortDay(days[0])} – ${shortDay(days.at(-1))}`,
      host.can.serverTools &&
        h("div.buttons", turn("previous", "Previous week", -7), turn("next", "Next week", 7)),
    ),
    rows.length
      ? scrolling("Hours", table())
      : empty("No time logged this week", "Tell the assistant what you worked on."),
    footer(`${counted(week.total_hours, "hour")} logged`, openLink(week.url)),
  );
}

widget(showWeek);
