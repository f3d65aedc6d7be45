"""`/mcp`. Each request stands alone, so any process of the server may take it."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from fastapi import APIRouter, HTTPException, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from athena_r1.core.blocking import off_loop
from athena_r1.core.errors import AthenaError
from athena_r1.web.caller import Call, Caller

router = APIRouter(tags=["MCP"])


@router.post("/mcp")
async def mcp(call: Caller) -> Response:
    """The Model Context Protocol over Streamable HTTP, without sessions."""
    body = await call.request.body()  # here, so that too large a one is refused as anywhere else
    return _HandedOver(await off_loop(_transport, call), body)


class _HandedOver(Response):
    """Another application responds, to a request whose body has been read."""

    def __init__(self, app: ASGIApp, request_body: bytes) -> None:
        super().__init__()
        self._app = app
        self._unread: list[Message] = [{"type": "http.request", "body": request_body}]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def from_the_start() -> Message:
            return self._unread.pop() if self._unread else await receive()

        await self._app(scope, from_the_start, send)


def _transport(call: Call) -> ASGIApp:
    """The SDK takes a second to import, which only a server with such a client should pay."""
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
    from sse_starlette.sse import AppStatus

    from athena_r1.mcp import server

    # At shutdown it would cut the streams before the runner can tell each client why.
    AppStatus.enable_automatic_graceful_drain = False

    async def attend(submit: Callable[[], Future[Any]]) -> Any:
        try:
            return await call.runner.attend(call.request, submit)
        except HTTPException as refusal:  # the stream has begun, so it is the tool that fails
            raise AthenaError(f"{refusal.detail} Try again shortly.") from None

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        manager = StreamableHTTPSessionManager(
            server.server_for(server.Caller(call.service, call.user.new_thread, attend)),
            stateless=True,
            max_request_body_size=call.settings.ATHENA_MAX_BODY_MB * 2**20,
        )
        async with manager.run():
            await manager.handle_request(scope, receive, send)

    return respond
