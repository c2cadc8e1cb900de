"""`upstream_newest.py [http]`: a server on the official Python SDK that speaks revision 2026-07-28 and no other."""

import socket
import sys
from typing import Any

import uvicorn
from mcp import MCPError
from mcp.server.mcpserver import Context, MCPServer

UNSUPPORTED_REVISION = -32022


async def without_greeting(ctx: Any, call_next: Any) -> Any:
    if ctx.method == "initialize":
        raise MCPError(UNSUPPORTED_REVISION, "Unsupported protocol version", {"supported": ["2026-07-28"]})
    return await call_next(ctx)


server = MCPServer("newest", middleware=[without_greeting], log_level="ERROR")


@server.tool()
def revision(context: Context) -> str:
    """Name the revision of this request"""
    return str(context.protocol_version)


@server.tool()
async def grow(context: Context) -> None:
    """Offer one more"""
    server.add_tool(lambda: "Here.", name="sprout", description="A tool that came later")
    await context.notify_tools_changed()


if sys.argv[1:] == ["http"]:
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
    settings = uvicorn.Config(server.streamable_http_app(), log_level="error", timeout_graceful_shutdown=1)
    uvicorn.Server(settings).run([listener])
else:
    server.run()
