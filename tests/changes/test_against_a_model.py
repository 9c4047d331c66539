"""Seeded histories of changes, undos and restarts over HTTP, each step held to a model."""

import tempfile
from datetime import timedelta
from pathlib import Path

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from countermand.domain.refusals import Refusal
from tests.changes.model import Change, Model
from tests.support.assistant import text
from tests.support.postgres import query, shared_server
from tests.support.world import World

# Few values and few records, so that changes keep meeting each other.
RECENT = st.sampled_from([0, 0, 0, 1, 1, 2, 3, 5])
PEOPLE = st.sampled_from(["admin", "member"])
NAME = {"name": st.sampled_from(["Alder", "Birch", "Cedar"])}
AMOUNT = {"amount": st.sampled_from(["1.00", "2.00", "3.00"])}
LINK = {"account": RECENT}
WISHES = st.one_of(
    st.tuples(st.just("create_account"), st.fixed_dictionaries(NAME)),
    st.tuples(st.just("update_account"), st.fixed_dictionaries(NAME)),
    st.tuples(st.just("create_deal"), st.fixed_dictionaries(NAME, optional=AMOUNT | LINK)),
    st.tuples(st.just("update_deal"), st.fixed_dictionaries(AMOUNT, optional=NAME)),
    st.tuples(st.just("update_deal"), st.fixed_dictionaries(NAME, optional=LINK)),
    st.tuples(st.just("update_deal"), st.fixed_dictionaries({"account": st.none() | RECENT})),
)
EDITS = st.just({}) | st.one_of(*map(st.fixed_dictionaries, (NAME, AMOUNT, LINK)))
SECOND = timedelta(seconds=1)
JUMPS = st.sampled_from([SECOND, 899 * SECOND, 900 * SECOND, timedelta(7)])


def recent(items, age):
    return items[-1 - age % len(items)]


def plain(value):
    """A value of a card or a record, as the model has it."""
    if isinstance(value, dict):
        return value.get("id") or text(value)
    return value and value.removesuffix(" USD")


def rows_of(card):
    rows = (row for change in card["changes"] for row in change["fields"])
    return {
        row["field"]: (plain(row["from"]), plain(row["to"]))
        for row in rows
        if row["field"] in NAME | AMOUNT | LINK
    }


class History(RuleBasedStateMachine):
    def __init__(self, database_url=None):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.world = world = World(Path(self.folder.name), database_url=database_url)
        self.assistants = {"admin": world.connect(), "member": world.connect(world.new_member())}
        self.model = Model()
        self.next_restart = 8
        self.ids = {"account": [], "deal": []}
        """Including those whose creation was undone."""
        self.tokens, self.receipts, self.undo_receipts = {}, {}, {}

    @initialize()
    def begin(self):
        self.change("member", ("create_account", {"name": "Alder"}), 0)
        self.change("member", ("create_deal", {"name": "Alder", "account": 0}), 0)

    @rule(who=PEOPLE, wish=WISHES, age=RECENT)
    def preview(self, who, wish, age):
        change, fields = self._wished(who, wish, age)
        answer = self.assistants[who].attempt("preview_change", action=wish[0], fields=fields)
        if self._goes_through(answer, self.model.preview(change)):
            change.record = change.record or answer["card"]["changes"][0]["id"]
            before = self.model.values(change.record)
            assert rows_of(answer["card"]) == {
                f: (before.get(f), v) for f, v in change.shown.items()
            }
            self.tokens[change] = answer["token"]

    @rule(who=PEOPLE, wish=WISHES, age=RECENT)
    def change(self, who, wish, age):
        count = len(self.tokens)
        self.preview(who, wish, age)
        for change in list(self.tokens)[count:]:
            self._apply(change, who, {})

    @rule(age=RECENT, edits=EDITS)
    def apply(self, age, edits):
        if waiting := [change for change in self.tokens if change not in self.receipts]:
            change = recent(waiting, age)
            self._apply(change, change.author, self._with_ids(edits))

    @rule(wish=WISHES, age=RECENT, rival=WISHES, undoes_rival=st.booleans(), edits=EDITS)
    def apply_after_a_rival(self, wish, age, rival, undoes_rival, edits):
        self.preview("member", wish, age)
        self.edit_by_hand(rival, age)
        if undoes_rival:
            self.undo(0, "admin")
        self.apply(0, edits)

    @rule(wishes=st.lists(WISHES, min_size=2, max_size=4), age=RECENT)
    def change_and_take_it_all_back(self, wishes, age):
        count = len(self.receipts)
        for wish in wishes:
            self.change("admin", wish, age)
        for change in reversed(list(self.receipts)[count:]):
            self._undo(change, "admin")

    @rule(edits=EDITS, stays_a_preview=st.booleans())
    def refer_to_an_account_and_remove_it(self, edits, stays_a_preview):
        self.change("member", ("create_account", {"name": "Birch"}), 0)
        self.preview("member", ("update_deal", {"account": 0}), 0)
        if not stays_a_preview:
            self.apply(0, {})
            self.undo_a_creation("account", 0)
            self.change("member", ("update_deal", {"account": None}), 0)
        self.undo_a_creation("account", 0)
        self.apply(0, edits)

    @rule(age=RECENT, who=PEOPLE, edits=st.none() | EDITS)
    def retry(self, age, who, edits):
        change = recent(list(self.tokens), age)
        self._apply(change, who, (change.edits or {}) if edits is None else self._with_ids(edits))

    @rule(wish=WISHES, age=RECENT)
    def edit_by_hand(self, wish, age):
        change, fields = self._wished("operator", wish, age)
        refusals = self.model.preview(change)
        try:
            receipt = self.world.edit_by_hand(wish[0], **fields)
        except Refusal as refusal:
            self._goes_through({"code": refusal.reason}, refusals)
            return
        change.record = change.record or receipt.records[0]
        assert refusals | self.model.apply(change, "operator", {}) == set()
        self._keep(change, {"change_id": receipt.change_id})

    @rule(age=RECENT, who=PEOPLE)
    def undo(self, age, who):
        self._undo(recent(list(self.receipts), age), who)

    @rule(age=RECENT)
    def undo_what_stands(self, age):
        if standing := [c for c in self.receipts if c.written and not c.is_undone]:
            self._undo(recent(standing, age), "admin")

    @rule(kind=st.sampled_from(["account", "deal"]), age=RECENT)
    def undo_a_creation(self, kind, age):
        record = recent(self.ids[kind], age)
        self._undo(next(c for c in self.receipts if c.creates and c.record == record), "admin")

    @rule(jump=JUMPS)
    def wait(self, jump):
        self.model.now += jump
        self.world.clock.now += jump

    # A restart costs as much as thirty other steps.
    @precondition(lambda self: len(self.receipts) >= self.next_restart)
    @rule(loses_read_models=st.booleans())
    def restart(self, loses_read_models):
        self.next_restart = len(self.receipts) + 25
        self.world.stop()
        if loses_read_models:
            self._verify()
            self._lose_read_models()
        self.world.start()

    @invariant()
    def the_records_are_the_models(self):
        listed = (
            self.assistants["admin"].call("list_records", kind=kind, limit=100) for kind in self.ids
        )
        assert {
            record["id"]: {f: plain(v) for f, v in record.items() if f in NAME | AMOUNT | LINK}
            for page in listed
            for record in page["records"]
        } == {record: self.model.values(record) for record in self.model.created}

    def teardown(self):
        with self.folder:
            self.world.stop()
            self._verify()

    def _lose_read_models(self):
        (self.world.folder / "read-models.sqlite").unlink()

    def _verify(self):
        self.world.command("projections", "verify")
        self.world.command("log", "verify")

    def _wished(self, who, wish, age):
        """The change for the model, and the fields for the engine."""
        (verb, kind), asked = wish[0].split("_"), self._with_ids(wish[1])
        record = recent(self.ids[kind], age) if verb == "update" else None
        cleared = [name for name, value in asked.items() if value is None]
        fields = {**asked, kind: record, "clear": cleared or None}
        return Change(who, record, verb == "create", asked), fields

    def _with_ids(self, values):
        if values.get("account") is None:
            return values
        return values | {"account": recent(self.ids["account"], values["account"])}

    def _apply(self, change, who, edits):
        before = self.model.values(change.record)
        answer = self.assistants[who].attempt(
            "apply_change", token=self.tokens[change], edits=edits
        )
        if self._goes_through(answer, self.model.apply(change, who, edits)):
            if change not in self.receipts:
                made = {name: (before.get(name), value) for name, value in change.written.items()}
                assert rows_of(answer["card"]) == made
                self._keep(change, answer)
            assert answer == self.receipts[change]

    def _keep(self, change, receipt):
        self.receipts[change] = receipt
        if change.creates:
            self.ids[change.record.partition(":")[0]].append(change.record)

    def _undo(self, change, who):
        change_id = self.receipts[change]["change_id"]
        assert self.assistants["admin"].fetch(change_id)["can_undo"] == self.model.can_undo(change)
        answer = self.assistants[who].attempt("undo_change", change_id=change_id)
        if self._goes_through(answer, self.model.undo(change, who)):
            assert answer == self.undo_receipts.setdefault(change, answer)

    @staticmethod
    def _goes_through(answer, refusals):
        assert answer.get("code") in (refusals or {None}), answer
        return not refusals


class HistoryOnPostgres(History):
    def __init__(self):
        super().__init__(shared_server().new_url())

    def _lose_read_models(self):
        query(self.world.database_url, "DELETE FROM checkpoints")


TestHistory = seed(1)(History).TestCase
TestHistory.settings = settings(
    max_examples=14,
    stateful_step_count=60,
    deadline=None,
    database=None,
    # Shrinking would start hundreds of servers. The steps of a failure are printed as they ran.
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
TestHistoryOnPostgres = seed(2)(HistoryOnPostgres).TestCase
TestHistoryOnPostgres.settings = settings(TestHistory.settings, max_examples=5)
