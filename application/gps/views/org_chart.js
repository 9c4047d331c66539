// The top two levels spread across, and those below hang from them, which keeps the chart narrow.

widget((chart) => {
  const { positions, total_matching: total, empty_positions: vacant } = chart;
  const under = Map.groupBy(positions, (position) => position.reports_to?.id);
  const isNarrow = matchMedia("(max-width: 480px)").matches;
  const ids = new Set(positions.map(({ id }) => id));

  const seat = ({ title, holder, department, url }) =>
    h(
      `div.seat.${holder ? "" : "vacant"}`,
      holder?.name ? avatar(holder.name) : h("span.avatar", { "aria-hidden": "true" }),
      h(
        "div",
        h("strong", link(url, title)),
        h("small", dotted(holder ? (holder.name ?? "Filled") : "Vacant", department)),
      ),
    );

  function branch(position, level = 0) {
    const below = under.get(position.id)?.map((one) => branch(one, level + 1));
    return h(
      "li",
      seat(position),
      below && h(level || isNarrow ? "ul.hanging" : "ul.across", below),
    );
  }

  const tops = positions.filter((position) => !ids.has(position.reports_to?.id));
  show(
    header(
      dotted("Org chart", vacant > 0 && `${number(vacant)} vacant`),
      total ? counted(total, "position") : "No positions",
      openLink(chart.url),
    ),
    total
      ? scrolling(
          "Org chart",
          h(
            isNarrow ? "ul.tree.narrow" : "ul.tree",
            tops.map((top) => branch(top)),
          ),
        )
      : empty("The org chart is blank", "Tell the assistant who does what, and it will draft one."),
    total > positions.length &&
      footer(
        `The highest ${number(positions.length)} are shown. Ask for one branch to see the rest.`,
      ),
  );
  const frame = main.querySelector(".scrolls");
  frame?.scrollTo((frame.scrollWidth - frame.clientWidth) / 2, 0);
});
