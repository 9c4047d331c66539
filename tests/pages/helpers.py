"""What a person reads off the record pages, and how they fill in the form."""

from tests.support.oauth import signed_in


def words(element):
    return " ".join(element.get_text().split())


def person(world, who="avery", connector="signal"):
    return signed_in(world, f"{who}@example.com", connector=connector)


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
