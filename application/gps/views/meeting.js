widget((brief) => {
  const { meeting, actions_due: due, actions_from_meeting: raised } = brief;
  if (!meeting) {
    const nothing = empty(
      "No meeting is scheduled",
      "Ask the assistant to add one, or name a past one.",
    );
    return show(header(WIDGET.product, "Meeting brief"), nothing);
  }
  const { date, time, status, organizer, attendees = [] } = meeting;
  const behind = brief.objectives_needing_attention;
  const people = new Map(
    [organizer, ...attendees].filter((one) => one?.name).map((one) => [one.id, one.name]),
  );
  const when = day(date, { weekday: "long", day: "numeric", month: "long", year: "numeric" });
  const written = (title, text) =>
    text && h("section", h("h2", title), h("bdi.prose.agenda", text));
  const rows = (actions) => actions.map((action) => actionRow(action));

  show(
    header(
      dotted(when, time),
      meeting.title,
      pill(label(status), { scheduled: "accent", held: "good" }[status]),
    ),
    people.size > 0 &&
      h(
        "ul.people",
        { "aria-label": "People" },
        [...people.values()].map((name) => h("li", avatar(name), h("bdi", name))),
      ),
    written("Agenda", meeting.agenda),
    written("Notes", meeting.notes),
    group("Needs attention", behind.map(objectiveRow)),
    group("Due by this meeting", rows(due)),
    group("From this meeting", rows(raised)),
    behind.length + due.length === 0 &&
      empty("All clear", "Its people have nothing due by then, and nothing behind pace."),
    footer(brief.hint, openLink(meeting.url)),
  );
});
