def value_of(gps, objective):
    return gps.call("fetch", id=objective)["current_value"]


def statuses(answer):
    return [item["status"] for item in answer["items"]]


def token_for(gps, tool, **arguments):
    return gps.call(tool, **arguments)["preview_token"]


def total(gps, tool, **arguments):
    return gps.call(tool, **arguments)["total_matching"]
