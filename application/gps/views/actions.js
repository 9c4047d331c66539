// Ticking an action off is one update, and unticking it undoes that very change.

widget((page, { may_change: mayChange }) => {
  const { organization_id } = page;
  const actions = [...page.actions];
  const tickedBy = new Map();
  const isOpen = ({ status }) => status === "open" || status === "in_progress";
  let cursor = page.next_cursor;

  async function toggle({ id }) {
    const change_id = tickedBy.get(id);
    const { answer } = change_id
      ? await attempt("undo_change", { organization_id, change_id })
      : await attempt("update_action", { organization_id, action: id, status: "done" });
    if (!answer) return;
    // With no change_id it was done already, and there is nothing here to undo.
    change_id ? tickedBy.delete(id) : tickedBy.set(id, answer.change_id);
    host.tell(change_id ? `The person undid ${change_id}.` : `The person marked ${id} as done.`);
    draw();
  }

  async function more() {
    const { answer } = await attempt("list_actions", { ...host.input, organization_id, cursor });
    if (!answer) return;
    actions.push(...answer.actions);
    cursor = answer.next_cursor;
    draw();
  }

  function row(action) {
    const isTicked = tickedBy.has(action.id);
    const canToggle =
      mayChange && host.can.serverTools && isOpen(action) && tickedBy.get(action.id) !== null;
    const control =
      canToggle &&
      button(icon("check"), () => toggle(action), {
        kind: "tick",
        role: "checkbox",
        "aria-checked": String(isTicked),
        "aria-label": `Done: ${action.title}`,
        "data-key": action.id,
      });
    return actionRow(isTicked ? { ...action, status: "done", overdue: false } : action, control);
  }

  function draw() {
    const those = (test) => actions.filter(test).map(row);
    const total = page.total_matching;
    show(
      header(
        dotted(WIDGET.product, "Actions"),
        total ? counted(total, "action") : "No actions",
        openLink(page.url),
      ),
      group(
        "Overdue",
        those((action) => action.overdue),
      ),
      group(
        "Coming up",
        those((action) => isOpen(action) && action.due_date && !action.overdue),
      ),
      group(
        "No due date",
        those((action) => isOpen(action) && !action.due_date),
      ),
      group(
        "Closed",
        those((action) => !isOpen(action)),
      ),
      total === 0 &&
        empty("Nothing to do here", "No action matches. Ask the assistant to add one."),
      actions.length < total &&
        footer(
          `${number(actions.length)} of ${number(total)} shown.`,
          cursor && host.can.serverTools && button("Show more", more, { "data-key": "more" }),
        ),
    );
  }

  draw();
});
