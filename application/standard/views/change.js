// The life of a change on its card: preview, edit, apply, wait, undo.

const STATUSES = {
  preview: ["Preview", "accent"],
  queued: ["Queued", "warning"],
  running: ["Running", "warning"],
  applied: ["Applied", "good"],
  failed: ["Failed", "bad"],
  undone: ["Undone", ""],
  rewound: ["Rewound", ""],
  partly_rewound: ["Partly rewound", ""],
};
const SECONDS_BETWEEN_CHECKS = [1, 1, 2, 3, 5, 8, 13];
const FRESH_MILLISECONDS = 5000;

const inWorkspace = (given) => ({ workspace_id: host.input.workspace_id, ...given });
const isUnfinished = ({ status }) => status === "queued" || status === "running";
const isOld = ({ at }) => Date.now() - new Date(at) > FRESH_MILLISECONDS;

/**
 * Draws a preview, a receipt or a fetched change, with its buttons.
 * `asked` is what `preview_change` was given. With `onClose`, the card has a way back.
 * With `catchUpOn`, a change's id, it asks what has become of that change since.
 */
function showChange(change, extras, { asked, onClose, catchUpOn } = {}) {
  let current = change;
  let isClosed = false;
  const close = (words) => onClose && button(words, () => ((isClosed = true), onClose()));

  function frame(status, body, foot) {
    const { action, card, record } = current;
    const summary = card?.summary ?? current.summary;
    const only = card ? !card.counts?.length && !card.rewind && card.changes[0] : record;
    const [first, ...rest] = summary.split(/(?<=\.) /);
    const title = only ? only.name : first.replace(/\.$/, "");
    // Rows alone would not make it plain that a record goes.
    const more = (only?.operation === "remove" ? [first, ...rest] : rest).join(" ");
    const eyebrow = dotted(WIDGET.product, label(action));
    show(
      header(eyebrow, title, pill(...STATUSES[status])),
      more && h("p.more-said", more),
      body,
      foot,
    );
  }

  function showPreview(controls) {
    const { card, expires_at: expiry } = current;
    const editable = controlsFor(current, extras.editors);
    const canApply = host.can.serverTools && card.changes.length > 0;
    const lasts =
      new Date(expiry) > Date.now()
        ? `Expires at ${moment(expiry, { timeStyle: "short" })}.`
        : `Expired on ${moment(expiry)}.`;
    const words = card.undoable
      ? `${lasts} Once applied, it can be undone for 7 days.`
      : h(
          "strong.toned.warning",
          card.changes.length ? "This cannot be undone." : "There is nothing to apply.",
        );
    const edit = () => (showPreview(editable), main.querySelector(".control > *").focus());
    const toggle = controls
      ? button("Discard edits", () => showPreview(), { "data-key": "edit" })
      : editable.size > 0 && button("Edit", edit, { "data-key": "edit" });
    const applying = button("Apply", () => apply(controls ?? new Map()), { kind: "primary" });
    frame(
      "preview",
      cardBody(card, { controls }),
      footer(words, close("Cancel"), canApply && [toggle, applying]),
    );
  }

  async function apply(controls) {
    const blank = blankAmong(controls);
    if (blank) {
      complain({ message: `${blank.ariaLabel} needs a value.` });
      return blank.focus();
    }
    const edits = editsFrom(controls);
    const remedy = ({ hint }) =>
      asked && hint === "Preview again." && button("Preview again", () => previewAgain(edits));
    const { answer } = await attempt(
      "apply_change",
      inWorkspace({ token: current.token, edits }),
      remedy,
    );
    if (!answer) return;
    const edited = answer.edits ? `, with their own values for ${answer.edits.join(", ")}` : "";
    host.tell(`The person applied ${answer.action} from its card${edited}: ${answer.change_id}.`);
    settle(answer);
    // A repeat gets the first receipt, even if the change has been undone since.
    if (isOld(answer)) await check();
    follow();
  }

  async function previewAgain(edits) {
    // A model may have sent the fields as a string of JSON.
    const parsed = (value) => (typeof value === "string" ? JSON.parse(value) : value);
    const fields = { ...parsed(asked.fields) };
    for (const [name, value] of Object.entries(edits)) {
      fields[name] = value.constructor === Object ? { ...parsed(fields[name]), ...value } : value;
    }
    await previewChange({ ...asked, fields }, onClose);
  }

  async function check() {
    const { answer } = await attempt("fetch", inWorkspace({ id: current.change_id }));
    if (answer && !isClosed) settle({ edits: current.edits, ...answer });
    return answer;
  }

  /** Nobody asked for this, so if it fails the card just stays as it is. */
  async function catchUp() {
    const { answer } = await host.call("fetch", inWorkspace({ id: catchUpOn }));
    if (answer?.change_id && current === change) settle({ edits: change.edits, ...answer });
  }

  async function follow() {
    for (const seconds of SECONDS_BETWEEN_CHECKS) {
      if (!isUnfinished(current)) return;
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
      if (isClosed || !isUnfinished(current) || !(await check())) return;
    }
  }

  async function undo() {
    const { answer } = await attempt("undo_change", inWorkspace({ change_id: current.change_id }));
    if (!answer) return;
    host.tell(`The person undid ${answer.change_id} from its card.`);
    settle(answer);
  }

  function settle(next) {
    current = next;
    showMade();
    announce(STATUSES[current.status][0]);
  }

  function showMade() {
    const { status, card, edits, error, undo_until: until } = current;
    const canUndo = until && new Date(until) > Date.now();
    const next = isUnfinished(current)
      ? button("Check progress", check, { "data-key": "check" })
      : canUndo && button([icon("undo"), "Undo"], undo);
    frame(
      status,
      [card && cardBody(card, { edited: edits }), error && notice(error)],
      footer(standingOf(current, canUndo), host.can.serverTools && next, close("Done")),
    );
  }

  change.token ? showPreview() : showMade();
  if (host.can.serverTools) catchUpOn ? catchUp().then(follow) : follow();
}

function standingOf(change, canUndo) {
  const { status, at, by, app, progress, card, why_not: whyNot } = change;
  if (progress) return `${number(progress.done)} of ${counted(progress.of, "record")} done.`;
  if (isUnfinished(change)) return "It runs in the background.";
  // An undo's receipt has a card of the way back. A fetched change keeps its first card.
  if (status === "undone" && !by) return `Taken back on ${moment(at)}, as shown above.`;
  const made = by ? [moment(at), ", by ", h("bdi", by), " through ", h("bdi", app)] : moment(at);
  if (status === "undone" || status === "rewound") return [made, ". It has since been taken back."];
  if (canUndo)
    return [made, `. You can undo it until ${moment(change.undo_until, { dateStyle: "medium" })}.`];
  return [
    made,
    ". ",
    h("bdi", whyNot ?? (card?.undoable ? "It is too late to undo it." : "It cannot be undone.")),
  ];
}

/** For a button that starts a change. `asked` has the `action` and its `fields`. */
async function previewChange(asked, onClose) {
  const { answer, extras } = await attempt("preview_change", inWorkspace(asked));
  if (answer) showChange(answer, extras, { asked, onClose });
}
