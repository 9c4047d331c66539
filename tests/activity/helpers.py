import json

from countermand.domain.text import unfenced


def activity(assistant, **filters):
    return unfenced(assistant.call("get_activity", **filters))


def listed(assistant, *keys, **filters):
    """Some members of each entry, newest first."""
    page = activity(assistant, limit=100, **filters)
    assert page["total_matching"] == len(page["entries"])
    return [tuple(map(entry.get, keys)) for entry in page["entries"]]


def exported(world, *options, form="jsonl"):
    """The command runs apart from the server, so it sees only the calls that have been saved."""
    world.run(world.system.store.calls.make_room())
    printed = world.command("activity", "--format", form, *options)
    return printed if form in ("csv", "table") else list(map(json.loads, printed.splitlines()))
