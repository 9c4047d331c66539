from tests.support.examples import PREVIEW_TOOLS


def value_of(gps, objective):
    return gps.call("fetch", id=objective)["current_value"]


def statuses(answer):
    return [item["status"] for item in answer["items"]]


def token_for(gps, tool, **arguments):
    return gps.call(tool, **arguments)["preview_token"]


def total(gps, tool, **arguments):
    return gps.call(tool, **arguments)["total_matching"]


def apply(gps, previewing, /, **arguments):
    """Previews, and hands the token to the tool that takes it."""
    token = token_for(gps, previewing, **arguments)
    return gps.call(PREVIEW_TOOLS[previewing], preview_token=token)
