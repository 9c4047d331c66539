"""The official Python client, for tests that are not async."""

from contextlib import ExitStack, contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


@contextmanager
def python_client(assistant, mode):
    with start_blocking_portal() as portal, ExitStack() as stack:

        def enter(context):
            return stack.enter_context(portal.wrap_async_context_manager(context))

        headers = {"Authorization": f"Bearer {assistant.token}"}
        http = enter(httpx2.AsyncClient(headers=headers, trust_env=False))
        client = enter(Client(streamable_http_client(assistant.url, http_client=http), mode=mode))
        yield client, portal
