// A check-in from the trend's footer: asked for, previewed, recorded, and open to undo.

function askForCheckIn(trend, extras) {
  const { objective, organization_id } = trend;
  const back = () => showTrend(trend, extras);
  const cancel = () => button("Cancel", back, { "data-key": "check in" });

  async function reload(foot) {
    const given = { organization_id, objective: objective.id };
    const { answer, refusal } = await host.call("get_objective_trend", given);
    showTrend(answer ?? trend, extras, foot);
    if (refusal) complain(refusal);
  }

  async function preview() {
    if (!value.value) return (complain({ message: "Give the new value." }), value.focus());
    const items = [{ objective: objective.id, value: value.value, note: note.value }];
    const { answer } = await attempt("preview_progress_batch", { organization_id, items });
    if (!answer) return;
    const [{ error, fields = [] }] = answer.items;
    if (error) return complain(error);
    const { from = objective.current_value, to = from } = fields[0] ?? {};
    const words = [
      `From ${measured(from, objective.unit)} to `,
      h("strong", measured(to, objective.unit)),
      ". You can undo it for 7 days.",
    ];
    const recording = button("Record", () => record(answer.preview_token), { kind: "primary" });
    showTrend(trend, extras, footer(words, cancel(), recording));
    recording.focus();
  }

  async function record(preview_token) {
    const { answer } = await attempt("record_progress_batch", { organization_id, preview_token });
    if (!answer) return;
    const {
      change_id,
      items: [{ error }],
    } = answer;
    if (error) return complain(error);
    host.tell(`The person recorded a check-in on ${objective.id} from its trend: ${change_id}.`);
    const undoing = button([icon("undo"), "Undo"], () => undo(change_id));
    await reload(
      footer(
        "Check-in recorded.",
        undoing,
        button("Done", () => reload()),
      ),
    );
    announce("Check-in recorded");
  }

  async function undo(change_id) {
    if (!(await attempt("undo_change", { organization_id, change_id })).answer) return;
    host.tell(`The person undid ${change_id}.`);
    await reload();
    announce("Check-in undone");
  }

  const previewing = button("Preview", preview, { kind: "primary" });
  const onkeydown = (event) => event.key === "Enter" && previewing.click();
  const value = h("input", { type: "number", step: "any", onkeydown });
  const note = h("input", { onkeydown });
  const fields = [h("label", h("small", "New value"), value), h("label", h("small", "Note"), note)];
  showTrend(trend, extras, h("footer.asking", fields, h("div.buttons", cancel(), previewing)));
  value.focus();
}
