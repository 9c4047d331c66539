// Open stages are columns; won and lost, which only ever grow, are totals below them.

const CLOSED_TONES = { won: "good", lost: "bad" };

function showBoard(board, { deals = {}, may_change: mayChange }) {
  const canMove = mayChange && host.can.serverTools;
  const open = board.stages.filter(({ status }) => status === "open");
  const closed = board.stages.filter(({ status }) => status !== "open");
  const largest = Math.max(...open.map((stage) => Number(stage.total_amount)), 1);
  const today = new Date().toISOString().slice(0, 10);
  let dragged;

  async function reload() {
    const { answer, extras } = await attempt("get_pipeline_board", host.input);
    if (answer) showBoard(answer, extras);
  }

  const move = (deal, stage) =>
    previewChange(
      { action: "move_deal_stage", fields: { deal: deal.id, stage: stage.id } },
      reload,
    );

  const dropInto = (stage) => ({
    ondragover: (event) => dragged && dragged.from !== stage && event.preventDefault(),
    ondrop: (event) => (event.preventDefault(), move(dragged.deal, stage)),
  });

  function mover(deal, from) {
    const others = board.stages.filter((stage) => stage !== from);
    const choices = others.map((stage) =>
      button(h("bdi", stage.name), () => move(deal, stage), { kind: "quiet" }),
    );
    const summary = h("summary", { "aria-label": `Move ${plain(deal.name)}` }, "Move");
    return h("details.mover", { name: "move" }, summary, h("div", choices));
  }

  function tile(deal, from) {
    const isLate = deal.close_date < today;
    const dragging = canMove && {
      draggable: "true",
      ondragstart: () => (dragged = { deal, from }),
      ondragend: () => (dragged = undefined),
    };
    return h(
      "li.tile",
      { ...dragging },
      h("strong", link(deal.url, deal.name)),
      deal.account?.name && h("small", h("bdi", deal.account.name)),
      h("p", deal.amount ? money(deal.amount, deal.currency) : h("span.faint", "No amount")),
      deal.close_date &&
        h(`small.when.${isLate ? "late" : ""}`, isLate && "Was due ", shortDay(deal.close_date)),
      canMove && mover(deal, from),
    );
  }

  const worth = (stage) => worthOf(stage, board.currency);

  function column(stage) {
    const shown = deals[stage.id] ?? [];
    const more = stage.count - shown.length;
    return h(
      "section.column",
      { "aria-label": stage.name, ...dropInto(stage) },
      h("h2", h("bdi", stage.name), h("small", number(stage.count))),
      h("p.faint", worth(stage)),
      h("div.share.accent", h("i", { style: { width: percent(stage.total_amount / largest) } })),
      h(
        "ul",
        shown.map((deal) => tile(deal, stage)),
      ),
      more > 0 && h("small.more", shown.length ? `${number(more)} more` : counted(more, "deal")),
    );
  }

  const total = (stage) =>
    h(
      "section.closed",
      { "aria-label": stage.name, ...dropInto(stage) },
      pill(h("bdi", stage.name), CLOSED_TONES[stage.status]),
      h("strong", worth(stage)),
      h("small", counted(stage.count, "deal")),
    );

  const openDeals = open.reduce((sum, stage) => sum + stage.count, 0);
  const whose = host.input.owner && `Assigned to ${host.input.owner}`;
  show(
    header(
      dotted("Pipeline", counted(openDeals, "open deal"), whose),
      board.pipeline.name,
      openLink(board.url),
    ),
    board.stages.some((stage) => stage.count)
      ? [
          scrolling("Open stages", h("div.columns", open.map(column))),
          h("div.outcomes", closed.map(total)),
        ]
      : empty("No deals here yet", "Ask the assistant to create one, or import a spreadsheet."),
  );
}

widget(showBoard);
