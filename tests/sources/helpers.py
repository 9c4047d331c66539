from countermand.adapters.bootstrap import operator
from countermand.application.sources.connecting import connect_source
from countermand.domain.sources.setups import SETUPS
from tests.gps.helpers import apply
from tests.sources.services import API, PROPERTY, SECRET, key_file

REPORT = "get_website_report"


def connect(world, service, workspace=None, **given):
    usual = {
        "ga4": {"property_id": PROPERTY, "key": key_file()},
        "figures": {"name": "invoices", "url": f"https://{API}/invoices", "secret": SECRET},
        "companies": {"url": f"https://{API}/companies", "secret": SECRET},
    }
    setup = SETUPS[service].parse(usual[service] | given)
    world.run(connect_source(world.engine, operator((workspace or world.workspace).id), setup))


def march(world, day):
    return f"{world.clock.now.year}-03-{day:02}"


def sync(gps, objective="Revenue", **fields):
    return apply(gps, "preview_objective_sync", objective=objective, **fields)


def revenue(gps):
    return gps.call("list_objectives")["objectives"][0]
