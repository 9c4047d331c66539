widget((card) => {
  const counts = card.objectives_by_status;
  const statuses = Object.keys(PACES).filter((status) => counts[status]);
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const onPace = (counts.achieved ?? 0) + (counts.on_track ?? 0);
  const share = (status) => h(`i.${PACES[status]}`, { style: { flex: counts[status] } });
  const key = (status) =>
    h(
      `li.${PACES[status]}`,
      h("strong", number(counts[status])),
      ` ${label(status).toLowerCase()}`,
    );
  const goal = ({ title, url, objectives }) =>
    h(
      "section",
      h("h2", link(url, title)),
      objectives.length
        ? h("ul", objectives.map(objectiveRow))
        : h("p.faint", "No objectives yet."),
    );
  const loose = card.objectives_without_goal;
  const late = card.overdue_actions;
  const filters = [host.input.goal, host.input.owner && `Owned by ${host.input.owner}`];

  show(
    header(
      dotted("Scorecard", day(card.as_of), ...filters),
      total ? `${number(onPace)} of ${counted(total, "objective")} on pace` : "No objectives",
      openLink(card.url),
    ),
    total > 0 &&
      h(
        "div",
        h("div.spread", { "aria-hidden": "true" }, statuses.map(share)),
        h("ul.legend", statuses.map(key)),
      ),
    card.goals.map(goal),
    loose.length > 0 && goal({ title: "Under no goal", objectives: loose }),
    total + card.goals.length === 0 &&
      empty(
        "Nothing to score yet",
        "Ask the assistant to add a goal, or to start from a template.",
      ),
    total + late > 0 &&
      footer(
        total > 0 && [h("i.marker"), "Where it should be today"],
        late > 0 && pill(counted(late, "overdue action"), "bad"),
      ),
  );
});
