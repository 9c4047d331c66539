"""What a person reads off the record pages, and how they fill in the form."""

from tests.access.test_isolation import seed
from tests.support.oauth import signed_in


def words(element):
    return " ".join(element.get_text().split())


def person(world, who="avery", connector="signal"):
    return signed_in(world, f"{who}@example.com", connector=connector)


def one_of_each_kind(world, connector):
    """The id of a record of every kind that the connector declares."""
    ids = seed(world, connector, world.workspace, world.admin)
    assistant = world.connect(connector=connector)
    if connector == "signal":
        report = assistant.finished(assistant.change("create_sales_report"))
        ids["report"] = report["results"][0]["id"]
    else:
        assistant.call("record_objective_progress", objective="Seed", add=1)
        ids["check_in"] = assistant.call("list_check_ins")["check_ins"][0]["id"]
    return {kind: ids[kind] for kind in world.site(connector).connector.kind_named}


def names(browser):
    return [words(cell) for cell in browser.page.select("tbody th")]


def fields(browser):
    terms = browser.page.select("dl.fields dt")
    return {words(term): words(term.find_next_sibling("dd")) for term in terms}


def history(browser):
    return [words(entry) for entry in browser.page.select(".history > li")]


def link(browser, text):
    return next((a["href"] for a in browser.page.select("a") if words(a) == text), None)


def follow(browser, text):
    return browser.open(link(browser, text))


def form(browser, record):
    return browser.open(f"/records/{record}/edit")


def control(browser, label):
    found = next(one for one in browser.page.select("label") if words(one) == label)
    return found.input or browser.page.find(id=found["for"])


def save(browser, typed=None):
    """Types into the controls with those labels."""
    values = {control(browser, label)["name"]: text for label, text in (typed or {}).items()}
    return browser.submit("Save", **values)


def problems(browser):
    return [words(item) for item in browser.page.select("[role=alert] li")]
