import threading

import pytest

from countermand.adapters import internet
from countermand.adapters.sources import clients, json_pages, json_values
from countermand.domain.refusals import Refusal
from tests.sources.helpers import connect, march
from tests.sources.services import API, OTHER, SECRET
from tests.support.assistant import text
from tests.support.internet import Answer


def read(gps, **fields):
    arguments = {"objective": "Revenue", "source": "invoices"} | fields
    return gps.call("preview_objective_sync", **arguments)["source"]


def problem(gps):
    arguments = {"objective": "Revenue", "source": "invoices"}
    return gps.refused("conflict", "preview_objective_sync", **arguments)["message"]


def moved_to(url):
    return Answer(status=302, headers={"Location": url})


def test_items_are_totalled_over_pages_each_once_within_the_dates(world, gps, outside):
    def invoice(id_, total, day=5, currency="usd"):
        return {"id": id_, "sum": total, "at": f"{march(world, day)}T10:00:00Z", "in": currency}

    unix = {"at": int(world.clock.now.timestamp())}
    outside.pages = {
        "/invoices": Answer({"data": [invoice(1, 0.1), invoice(2, "0.2")], "@next": "two"}),
        "/two": Answer(
            {
                "data": [
                    invoice(2, "0.2"),
                    invoice(3, 1) | unix,
                    invoice(4, 50, currency="EUR"),
                    invoice(5, "NaN"),
                    invoice(6, 900, day=1),
                    invoice(7, 2) | {"at": str(unix["at"])},
                ],
                "@next": None,
            }
        ),
    }
    places = {"items": "/data", "next": "/@next", "value": "/sum", "date": "/at", "id": "/id"}
    url = f"https://{API}/invoices?after={{from}}&until={{to}}"
    connect(world, "figures", url=url, header="X-Key", currency="/in", **places)

    assert read(gps, from_date=march(world, 2)) == {
        "value": 3.3,
        "records": 4,
        "leaves_out": [
            "1 item in another currency, which is not converted.",
            "1 item with no value, date, id or currency that could be read.",
        ],
    }
    assert outside.requests[-2].query == {"after": march(world, 2), "until": march(world, 31)}
    assert {request.headers["X-Key"] for request in outside.requests} == {SECRET}
    assert read(gps, measure="count")["value"] == 7

    outside.pages["/invoices"] = Answer({"stats": {"paid": 42}, "in": "eur"})
    connect(world, "figures", value="/stats/paid", currency="/in")
    assert read(gps, currency="EUR") == {"value": 42, "records": None, "leaves_out": []}
    assert "not in USD" in problem(gps)


def test_the_secret_goes_to_no_other_origin_and_every_hop_is_guarded(world, gps, outside):
    outside.pages = {"/invoices": Answer([1]), "/last": Answer([1, 1])}
    connect(world, "figures")
    outside.pages |= {
        "/invoices": moved_to("/here"),
        "/here": Answer([1], headers={"Link": f'<https://{OTHER}/away>; rel="next"'}),
        "/away": moved_to(f"https://{API}/last"),
    }

    assert read(gps)["value"] == 3
    assert [(r.path, r.headers["Authorization"]) for r in outside.requests[1:]] == [
        ("/invoices", SECRET),
        ("/here", SECRET),
        ("/away", None),
        ("/last", None),
    ]
    outside.pages["/invoices"] = moved_to(f"https://{API}:{outside.server_port}/last")
    assert (read(gps)["value"], outside.requests[-1].headers["Authorization"]) == (2, None)

    # The guard of these tests lets through one address, and this server has a second.
    for url, why in [
        (f"https://[::ffff:127.0.0.1]:{outside.server_port}/", "no public address"),
        (f"http://{API}/last", "not a plain https"),
    ]:
        for outside.pages["/invoices"] in (
            moved_to(url),
            Answer([1], headers={"Link": f'<{url}>; rel="next"'}),
        ):
            before = outside.connections
            assert why in problem(gps)
            assert outside.connections == before + 1


def test_a_name_that_resolves_to_a_private_address_is_never_connected_to(
    world, outside, monkeypatch
):
    monkeypatch.setattr(internet, "INTERNET", outside.guarded)
    by_address = {"url": f"https://127.0.0.1:{outside.server_port}/"}

    for service, given in [("ga4", {}), ("figures", {}), ("companies", by_address)]:
        with pytest.raises(Refusal, match="no public address"):
            connect(world, service, **given)

    assert outside.connections == 0


def test_a_bad_setup_or_answer_is_refused_with_its_cause(world, gps, outside, monkeypatch):
    for given, why in [
        ({"url": f"http://{API}/"}, "https://"),
        ({"url": f"https://me:pw@{API}/"}, "user name"),
        ({"url": f"https://{API}/{{from}}"}, "after the question mark"),
        ({"url": f"https://{API}/?q={{keywords}}"}, "may hold only"),
        ({"header": "Host"}, "cannot carry"),
        ({"secret": "a\r\nX: b"}, "one line"),
        ({"value": "total"}, "JSON Pointer"),
        ({"name": "signal_won_deals"}, "built-in"),
        ({"name": "ga4"}, "built-in"),
    ]:
        with pytest.raises(Refusal, match=why):
            connect(world, "figures", **given)
    assert outside.connections == 0

    def endless(request):
        link = f'</invoices?page={len(outside.requests)}>; rel="next"'
        return Answer([{"n": 1}], headers={"Link": link})

    outside.pages["/invoices"] = Answer({"n": 1})
    connect(world, "figures", value="/n")
    monkeypatch.setattr(clients, "MAX_PAGES", 3)
    for why, outside.pages["/invoices"] in [
        ("does not accept the secret", Answer({"you sent": SECRET}, 401)),
        ("status 503", Answer(status=503)),
        ("not JSON", Answer(b"<html>")),
        ("not JSON", Answer(b"[" * 100_000)),
        ("no number", Answer({"n": 1e300})),
        ("only items with no value", Answer([{"m": 1}])),
        ("larger than 2,048 KiB", Answer(b" " * (json_pages.MAX_BYTES + 1))),
        ("redirects more than", moved_to("/invoices")),
        ("not a plain https", moved_to("https://xn--a.example:99999/")),
        ("not a plain https", moved_to("https://xn--0.example/")),
        ("not a plain https", Answer(status=302)),
        ("circle", Answer([], headers={"Link": '</invoices>; rel="next"'})),
        ("too many pages", endless),
    ]:
        assert why in problem(gps)

    answered = threading.Event()
    outside.pages["/invoices"] = lambda request: answered.wait() and Answer()
    for module, limit, why in [
        (json_pages, "TIMEOUT_SECONDS", "within 0.05 seconds"),
        (clients, "DEADLINE_SECONDS", "more than 0.05 seconds"),
    ]:
        with monkeypatch.context() as patch:  # One at a time, or they would race.
            patch.setattr(module, limit, 0.05)
            assert why in problem(gps)
    answered.set()


def test_spark_asks_the_list_once_and_ranks_it_with_the_directory(
    world, assistant, outside, monkeypatch
):
    def company(name, staff, **more):
        return {"title": name, "staff": staff, "industry": "Rail", "description": "Freight"} | more

    listed = [
        company("Known", 900),
        company("Large\n\x00Ltd", "500", website="large.example"),
        company("Twin", 400, website="https://www.large.example"),
        company("Small", 20),
        company("Too small", 2),
        company("Bakers", 900, industry="Baking"),
        company(None, 900),
    ]
    outside.pages["/companies"] = Answer({"hits": listed})
    url = f"https://{API}/companies?q={{keywords}}&least={{min_employees}}"
    connect(world, "companies", url=url, items="/hits", name="/title", employees="/staff")
    assistant.create("account", name="known")
    assistant.create("company", name="Imported freight", industry="Rail", employees=100)
    search = {"industries": ["rail"], "min_employees": 10, "keywords": "freight & co=1"}

    preview = assistant.preview("run_prospect_spark", **search)
    assert outside.requests[-1].query == {"q": "freight & co=1", "least": "10"}
    outside.pages["/companies"], asked = Answer(status=500), len(outside.requests)
    change = assistant.finished(assistant.call("apply_change", token=preview["token"]))

    names = [text(found["name"]) for found in change["results"]]
    assert (names, len(outside.requests)) == (["Large Ltd", "Imported freight", "Small"], asked)
    (entry,) = assistant.call("get_timeline", id=change["results"][0]["id"])["entries"]
    assert entry["action"] == "run_prospect_spark"
    assert "list that match: 4. Known already: 2" in text(preview["card"]["notes"][1])
    assistant.refused_preview("unavailable", "run_prospect_spark")
    assistant.refused_preview("invalid_input", "run_prospect_spark", finds=[])

    outside.pages["/companies"] = Answer({"hits": listed})
    monkeypatch.setattr(json_values, "MAX_COMPANIES", 2)
    assert "first 2 companies" in text(assistant.preview("run_prospect_spark")["card"]["notes"][-1])
