"""Random changes by several hands, and what a rewind of them must come to.

The engine works backwards from today's records. This works forwards: it plays the writes that
should still stand over the records as they were at the start.
"""

from collections import defaultdict
from decimal import Decimal

from countermand.adapters.pages.visit import WEB_APP
from countermand.application.changes import applying, undoing
from countermand.application.connector import Call
from countermand.domain.access.authority import Authority
from countermand.domain.changes.records import RecordCreated, RecordEdited, transitions
from countermand.domain.events import Actor
from countermand.domain.refusals import Refusal


def by_hand(world, member=None, connector="signal", workspace=None, app=WEB_APP):
    """A person's call, as the pages make it."""
    member, workspace = member or world.admin, workspace or world.workspace
    actor = Actor(app, member.user, None, connector, workspace.id)
    connector = world.system.connectors[connector]
    return Call(world.engine, connector, Authority(workspace, member), actor)


def change(world, call, action, /, **fields):
    async def both_steps():
        preview = await applying.preview(call, call.connector.action_named[action], fields)
        return await applying.apply(call, preview.token)

    return world.run(both_steps())


def undo(world, call, change_id):
    return world.run(undoing.undo(call, change_id))


def snapshot(world, call):
    """Every record's values and marks."""

    def query(lens):
        kinds = call.connector.kinds
        found = (lens.every(lens.select(k, archived=True)) for k in kinds if lens.sees_all(k))
        return {record.id: (record.values, record.marks) for some in found for record in some}

    return world.run(call.read(query))


def signal_wishes(random, pick):
    word, amount = random.choice(["Alder", "Birch", "Cedar", "Elm"]), random.randint(1, 9)
    deal, account = pick("deal"), pick("account")
    rows = "".join(f"{word} {n},{word} Ltd,{amount}\n" for n in range(3))
    return [
        ("create_account", {"name": word}),
        ("create_deal", {"name": word, "amount": amount, "account": account}),
        ("create_note", {"text": word, "deal": deal}),
        ("update_deal", {"deal": deal, "amount": amount}),
        ("update_deal", {"deal": deal, "amount": amount, "product": word, "name": word}),
        ("update_deal", {"deal": deal, "account": account, "custom_fields": {"Tier": word}}),
        ("update_deal", {"deal": deal, "clear": ["account", "product"]}),
        ("update_account", {"account": account, "industry": word}),
        ("move_deal_stage", {"deal": deal, "stage": random.choice(["Won", "Lost"])}),
        ("add_tags", {"record": deal, "tags": [word]}),
        (random.choice(["archive_record", "restore_record"]), {"record": deal}),
        ("merge_records", {"kind": "account", "keep": account, "duplicate": pick("account")}),
        ("import_records", {"kind": "deal", "csv": f"name,account,amount\n{rows}"}),
        (
            "bulk_update",
            {"kind": "deal", "where": [{"field": "name", "value": word}], "set": {"product": word}},
        ),
    ]


def gps_wishes(random, pick):
    word, amount = random.choice(["Alder", "Birch", "Cedar"]), random.randint(1, 9)
    objective, position = pick("objective"), pick("position")
    check_ins = [{"objective": pick("objective"), "add": n} for n in (amount, 2, -1)]
    positions = [{"title": "Lead", "reports_to": position}, {"title": word, "reports_to": "Lead"}]
    return [
        ("create_objective", {"title": word, "target": 100}),
        ("update_objective", {"objective": objective, "target": 10 * amount, "unit": word}),
        ("update_objective", {"objective": objective, "start": 5 * amount}),
        ("record_objective_progress", {"objective": objective, "add": amount}),
        ("record_objective_progress", {"objective": objective, "add": -amount}),
        ("record_objective_progress", {"objective": objective, "value": amount}),
        ("record_progress_batch", {"items": check_ins}),
        ("create_action", {"title": word, "objective": objective}),
        ("create_org_chart_positions", {"items": positions}),
        ("update_position", {"position": position, "department": word}),
        ("remove_empty_position", {"position": position}),
    ]


class Story:
    def __init__(self, world, admin, random):
        self.world, self.admin, self.random = world, admin, random
        self.start = snapshot(world, admin)
        self.ids = defaultdict(list)
        self.writes = {}
        """Of each change that has not been undone, oldest first."""

    def pick(self, kind):
        """Mostly a recent one, so that changes keep meeting each other."""
        ids = self.ids[kind]
        return ids[-1 - int(self.random.expovariate(0.4)) % len(ids)] if ids else None

    def step(self, make):
        """Makes one change with `make(action, fields)`, which gives its id."""
        wishes = signal_wishes if self.admin.connector.name == "signal" else gps_wishes
        while True:
            action, fields = self.random.choice(wishes(self.random, self.pick))
            try:
                if (made := make(action, fields)) and self.note(made):
                    return made
            except Refusal:
                continue

    def note(self, change_id):
        def query(lens):
            (applied,) = lens.view.log.latest([change_id])
            return [write.event for write in lens.view.log.at(applied.event.versions)]

        self.world.clock.advance(seconds=1)
        if writes := self.world.run(self.admin.read(query)):
            self.writes[change_id] = writes
        for write in writes:
            if isinstance(write, RecordCreated):
                self.ids[write.record.kind].append(write.record.id)
        return writes

    def expected(self, rewound, leftovers):
        """Each record's values, if of the rewound changes only what was listed still stands."""
        records = {id_: dict(values) for id_, (values, _) in self.start.items()}
        for change_id, writes in self.writes.items():
            listed = [left for left in leftovers if left.change_id == change_id]
            for write in writes:
                here = [x for x in listed if x.record is None or x.record["id"] == write.record.id]
                if change_id not in rewound or any(not left.fields for left in here):
                    self._play(write, records, transitions(write))
                elif here:
                    named = {field["untrusted"] for left in here for field in left.fields}
                    kind = self.world.engine.kinds[write.record.kind]
                    fields = [name for name in write.before if kind.public_name(name) in named]
                    self._play(write, records, fields)
        return records

    def values(self):
        return {id_: values for id_, (values, _) in snapshot(self.world, self.admin).items()}

    @staticmethod
    def _play(write, records, fields):
        if isinstance(write, RecordCreated):
            records[write.record.id] = dict(write.record.values)
        elif isinstance(write, RecordEdited):
            values = records[write.record.id]
            for field in fields:
                if field in write.added:
                    values[field] = str(Decimal(values[field]) + Decimal(write.added[field]))
                elif value := write.record.get(field):
                    values[field] = value
                else:
                    values.pop(field, None)
        else:
            del records[write.record.id]
