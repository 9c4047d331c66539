// The value as a line of steps, since it holds between check-ins, over the straight line to target.

const DAY = 86_400_000;

/** About five round figures that take in all the values. */
function ticksFor(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const rough = (high - low || Math.abs(high) || 1) / 5;
  const size = 10 ** Math.floor(Math.log10(rough));
  const step = size * [1, 2, 2.5, 5, 10].find((times) => times * size >= rough);
  const first = Math.floor(low / step);
  const length = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length }, (_, index) => (first + index) * step);
}

function chart({ objective, points, as_of: today }) {
  const { start, target, unit, current_value: current, status } = objective;
  const [first, last, now] = [objective.period_start, objective.period_end, today].map(Date.parse);
  const past = points.map(({ date, value }) => [Date.parse(date), value]);
  const latest = isGiven(current) && [
    Math.max(Math.min(now, last), past.at(-1)?.[0] ?? -Infinity),
    current,
  ];
  const known = latest ? [...past, latest] : past;
  const times = [first, last + DAY, ...known.map(([time]) => time)];
  const [from, to] = [Math.min(...times), Math.max(...times)];
  const ticks = ticksFor([start, target, ...known.map(([, value]) => value)]);
  const x = (time) => (time - from) / (to - from);
  const y = (value) => (ticks.at(-1) - value) / (ticks.at(-1) - ticks[0]);
  const at = (time, value) => ({ left: percent(x(time)), top: percent(y(value)) });
  const steps = known
    .map(([time, value], index) => `${index ? "H" : "M"}${x(time)}${index ? "V" : " "}${y(value)}`)
    .join("");
  const isCrowded = past.length > 40;
  const tick = (value) => signed(value, unit, Math.abs(ticks[1] - ticks[0]) >= 1000 ? COMPACT : {});
  const words = points
    .slice(-12)
    .map(({ date, value }) => `${day(date)}: ${measured(value, unit)}`);
  return h(
    `div.chart.${PACES[status] || "accent"}`,
    { role: "img", "aria-label": `Its value over time. ${words.join("; ")}` },
    h(
      "div.axis",
      ticks.toReversed().map((value) => h("small", tick(value))),
    ),
    h(
      "div.plot",
      h(
        "svg",
        { viewBox: "0 0 1 1", preserveAspectRatio: "none" },
        ticks.map((value) => h("path.grid", { d: `M0 ${y(value)}H1` })),
        past.length > 0 && h("path.area", { d: `${steps}V1H${x(past[0][0])}Z` }),
        h("path.pace", { d: `M${x(first)} ${y(start)}L${x(last + DAY)} ${y(target)}` }),
        past.length > 0 && h("path.value", { d: steps }),
      ),
      !isCrowded &&
        past.map((point, index) =>
          h("i.dot", {
            style: at(...point),
            title: `${day(points[index].date)}: ${measured(point[1], unit)}`,
          }),
        ),
      latest && h("i.dot.now", { style: at(...latest), title: `Now: ${measured(current, unit)}` }),
      h("i.dot.aim", { style: at(last + DAY, target), title: `Target: ${measured(target, unit)}` }),
    ),
    h(
      "div.dates",
      h("small", day(from)),
      h("small.key", "Pace to target"),
      h("small", day(Math.max(to - DAY, last))),
    ),
  );
}

function checkInRow({ date, value, add, note, recorded_by: by }, unit) {
  const figure = isGiven(add) ? signed(add, unit, { signDisplay: "always" }) : signed(value, unit);
  return h(
    "tr",
    h("td.faint.date", shortDay(date)),
    h("td", h("bdi.prose", note ?? h("span.faint", by?.name))),
    h("td.figure", h("strong", figure)),
  );
}

/** `foot` replaces the usual footer while a check-in is being made. */
function showTrend(trend, extras, foot) {
  const { objective, latest_check_ins: checkIns } = trend;
  const { unit, current_value: current, progress_percent: progress } = objective;
  const canCheckIn = extras.may_change && host.can.serverTools;
  const checkIn = () => askForCheckIn(trend, extras);
  show(
    header(
      dotted("Objective", objective.goal?.name, objective.owner?.name),
      objective.title,
      pace(objective.status),
    ),
    h(
      "dl.stats",
      stat("Now", isGiven(current) ? measured(current, unit) : "Unknown"),
      stat("Target", measured(objective.target, unit), `by ${day(objective.period_end)}`),
      isGiven(progress) &&
        stat("Progress", `${progress}%`, `${objective.expected_percent}% expected`),
    ),
    chart(trend),
    checkIns.length > 0 &&
      h(
        "section",
        h("h2", "Latest check-ins"),
        h(
          "table",
          h(
            "tbody",
            checkIns.map((one) => checkInRow(one, unit)),
          ),
        ),
      ),
    foot ??
      footer(
        objective.sync_problem ??
          trend.hint ??
          (checkIns.length ? openLink(objective.url) : "No check-ins yet."),
        canCheckIn && button("Check in", checkIn, { kind: "primary", "data-key": "check in" }),
      ),
  );
}

widget(showTrend);
