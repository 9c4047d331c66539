"""That no tool and no page goes without a timing."""

import re
from collections.abc import Collection, Iterable
from typing import Any, cast

import click

from benchmarks.load import Call, Page, Request
from countermand.adapters.pages.routes import page_routes
from countermand.adapters.web.services import SIGN_ON_CALLBACK
from countermand.application.connector import Connector

_REDIRECTS = ("/", "/records", "/oauth/authorize")
_NEED_AN_OUTSIDE_SERVICE = ("get_website_report", "/forgot-password", SIGN_ON_CALLBACK)


def check_tools(connector: Connector, timed: Iterable[Request]) -> None:
    called = {call.params.get("name") for call in timed if isinstance(call, Call)}
    _refuse_any(connector.tool_named.keys() - called)


def check_pages(timed: Iterable[Request]) -> None:
    opened = [page.path.partition("?")[0] for page in timed if isinstance(page, Page)]
    handlers = page_routes(cast(Any, None))  # Only their paths are read.
    paths = {path for each in handlers if "GET" in each.http_methods for path in each.paths}
    patterns = {path: re.compile(re.sub("{.*?}", "[^/]+", path)) for path in paths}
    _refuse_any([path for path in paths if not any(map(patterns[path].fullmatch, opened))])


def _refuse_any(untimed: Collection[str]) -> None:
    if names := sorted(set(untimed) - {*_REDIRECTS, *_NEED_AN_OUTSIDE_SERVICE}):
        raise click.ClickException(f"Nothing times {', '.join(names)}. Add a workload.")
