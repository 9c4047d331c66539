"""The baseline's server: the official MCP SDK, stateless, answering JSON, with no sign-in."""

import socket
import sys
from pathlib import Path

import uvicorn
from mcp.server.mcpserver import MCPServer

from benchmarks.load import HOST
from benchmarks.usual_store import Deal, Deals


def serve(deals: Deals) -> None:
    async def nothing() -> None:
        pass

    async def set_amount(number: int, amount: int) -> int:
        deal: Deal = deals.repository.get(Deal.create_id(number))
        deal.set_amount(amount)
        deals.save(deal)
        return deal.amount

    server = MCPServer("baseline", log_level="WARNING")
    server.add_tool(nothing, structured_output=False)
    server.add_tool(set_amount)
    app = server.streamable_http_app(stateless_http=True, json_response=True)
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.bind((HOST, 0))
    print(f"Baseline: http://{HOST}:{listener.getsockname()[1]}/mcp", flush=True)
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, server_header=False, proxy_headers=False
    )
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    serve(Deals(Path(sys.argv[1]), sys.argv[2]))
