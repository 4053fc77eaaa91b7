"""Stopping the work for a client that has gone away."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.requests import ClientDisconnect, Request

GRACE_SECONDS = 0.5
"""A task that is nearly done may end, which costs less than starting another worker."""


@asynccontextmanager
async def while_connected(request: Request) -> AsyncIterator[None]:
    """Cancel the block, and raise `ClientDisconnect`, when the client goes away. The body must have been read."""
    deadline = asyncio.timeout(None)

    async def listen() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        deadline.reschedule(asyncio.get_running_loop().time() + GRACE_SECONDS)

    listening = asyncio.create_task(listen())
    try:
        async with deadline:
            yield
    except TimeoutError:
        if deadline.expired():
            raise ClientDisconnect from None
        raise
    finally:
        listening.cancel()
