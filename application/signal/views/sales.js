// Periods are columns in time's order. Anything else is a ranking.

const GROUPINGS = { stage: "Stage", owner: "Owner", month: "Month", quarter: "Quarter" };
const MEASURES = { total_amount: "Value", count: "Deals" };
const PERIODS = {
  month: { perYear: 12, key: (year, nth) => `${year}-${String(nth).padStart(2, "0")}` },
  quarter: { perYear: 4, key: (year, nth) => `${year}-Q${nth}` },
  year: { perYear: 1, key: (year) => year },
};
const MOST_COLUMNS = 120;

/** With the periods in which nothing closed, so that time runs evenly. Null if it is too long. */
function everyPeriod(groups, { perYear, key }) {
  const ordinal = ({ group }) => {
    const [year, nth = 1] = group.split(/-Q?/).map(Number);
    return year * perYear + nth - 1;
  };
  const dated = new Map(groups.filter(({ group }) => group).map((one) => [ordinal(one), one]));
  const first = Math.min(...dated.keys());
  const length = Math.max(...dated.keys()) - first + 1;
  if (!dated.size || length > MOST_COLUMNS) return null;
  return Array.from({ length }, (_, offset) => {
    const at = first + offset;
    const group = key(String(Math.floor(at / perYear)).padStart(4, "0"), (at % perYear) + 1);
    return dated.get(at) ?? { group, count: 0, total_amount: "0" };
  });
}

function nameOfGroup(group, grouping) {
  if (!isGiven(group)) return "Not set";
  if (grouping === "month") return day(`${group}-01`, { month: "short", year: "numeric" });
  if (grouping === "quarter") return group.split("-").reverse().join(" ");
  if (grouping === "status") return label(group);
  return String(plain(group.id ? (group.name ?? "Hidden") : group));
}

function showSales(totals, asked, measure = "total_amount") {
  const { groups, currency } = totals;
  const grouping = asked.group_by;
  const most = Math.max(...groups.map((one) => Number(one[measure]))) || 1;
  const name = (one) => nameOfGroup(one.group, grouping);
  const worth = (one) => worthOf(one, currency);
  const inFull = (one) => `${name(one)}: ${worth(one)}, ${counted(one.count, "deal")}`;

  async function regroup(groupBy) {
    const given = { ...asked, group_by: groupBy };
    const { answer } = await attempt("get_pipeline_totals", given);
    if (answer) showSales(answer, given, measure);
  }

  function column(one) {
    const figure =
      measure === "count" ? number(one.count) : money(one.total_amount, currency, COMPACT);
    const bar = h(
      "i",
      { style: { height: percent(one[measure] / most) } },
      one.count > 0 && h("b", figure),
    );
    const drawn = [h("div", bar), h("small", name(one))];
    return h(
      "li",
      { title: inFull(one) },
      h("span.unseen", inFull(one)),
      h("div", { "aria-hidden": "true" }, drawn),
    );
  }

  const rank = (one) =>
    h(
      "li",
      h(`bdi.${isGiven(one.group) ? "" : "faint"}`, name(one)),
      h("div", h("i", { style: { width: percent(one[measure] / most) } })),
      h("span.figure", worth(one)),
      h("small.figure", counted(one.count, "deal")),
    );

  const periods = Object.hasOwn(PERIODS, grouping) && everyPeriod(groups, PERIODS[grouping]);
  const undated = periods && groups.find(({ group }) => !group);
  const others = moneys(totals.other_currency_totals);
  const asides = [
    undated && `No close date: ${counted(undated.count, "deal")}, ${worth(undated)}.`,
    totals.groups_not_shown && `${counted(totals.groups_not_shown, "more group")} not shown.`,
    others && measure !== "count" && `Bars show ${currency} alone, since nothing is converted.`,
  ].filter(Boolean);
  const filters = [
    asked.pipeline,
    asked.owner && `Assigned to ${asked.owner}`,
    asked.close_from && `From ${day(asked.close_from)}`,
    asked.close_to && `To ${day(asked.close_to)}`,
    asked.where?.length && "Filtered",
  ];
  const deals = asked.status ? `${label(asked.status)} deals` : "Deals";
  const title = grouping ? `${deals} by ${grouping.replaceAll("_", " ")}` : deals;
  show(
    header(dotted("Sales", ...filters), title, openLink(totals.url)),
    groups.length === 0
      ? empty("No deals match", "Try a longer period, or fewer filters.")
      : [
          h(
            "dl.stats",
            stat("Total value", money(totals.total_amount, currency), others && `+ ${others}`),
            stat("Deals", number(totals.total_matching)),
          ),
          periods
            ? scrolling("Chart", h("ol.periods.accent", periods.map(column)))
            : h("ol.ranking.accent", groups.map(rank)),
          asides.length > 0 && h("small", asides.join(" ")),
          footer(
            host.can.serverTools && segments("Group by", GROUPINGS, grouping, regroup),
            segments("Measure", MEASURES, measure, (chosen) => showSales(totals, asked, chosen)),
          ),
        ],
  );
  // The latest periods matter most.
  const chart = main.querySelector(".scrolls");
  chart?.scrollTo(chart.scrollWidth, 0);
}

widget((totals) => showSales(totals, host.input));
