"""Who may ask, and how much they may send."""

import ipaddress
import secrets
from dataclasses import dataclass
from hashlib import sha256
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_JSON_BYTES = 2**20

_SAFE_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
}


@dataclass(frozen=True)
class Policy:
    token: str = ""
    host_names: tuple[str, ...] = ()
    """The server's names besides localhost."""
    any_address: bool = False
    """Whether it listens beyond loopback, so that any IP address may be its own."""
    max_upload_bytes: int = 2**30


class Guard:
    """Middleware that holds every request to a policy."""

    def __init__(self, app: ASGIApp, policy: Policy) -> None:
        self.app, self.policy = app, policy
        # Browsers share cookies between ports, so each server's has a name of its own.
        self.cookie = f"workbench-{sha256(policy.token.encode()).hexdigest()[:4]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _SAFE_HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        request = Request(scope)
        answer = self._check_sender(request) or self._check_token(request) or self.app
        await answer(scope, self._limited(request, receive), send_safely)

    def _check_sender(self, request: Request) -> Response | None:
        """A foreign Host is another site's name pointed at us, and a foreign Origin another site's page."""
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if not self._is_ours(host):
            detail = f"This server does not answer to the name '{host}'. Start it with --allow-host."
            return JSONResponse({"detail": detail}, 403)
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return JSONResponse({"detail": "Requests from the pages of other sites are refused."}, 403)
        return None

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in ("localhost", *self.policy.host_names):
                return True
            return ipaddress.ip_address(name).is_loopback or self.policy.any_address
        except ValueError:
            return False

    def _check_token(self, request: Request) -> Response | None:
        def is_valid(token: str) -> bool:
            return secrets.compare_digest(token.encode(), self.policy.token.encode())

        if not self.policy.token or request.scope["path"] == "/healthz":
            return None
        if request.scope["path"] == "/" and is_valid(request.query_params.get("token", "")):
            # The redirect takes the token out of the address bar.
            query = request.url.remove_query_params("token").query
            redirect = RedirectResponse(f"./?{query}" if query else "./", 303)
            secure = request.url.is_secure
            redirect.set_cookie(self.cookie, self.policy.token, httponly=True, samesite="lax", secure=secure)
            return redirect
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        cookie = request.cookies.get(self.cookie, "")
        if (scheme.lower() == "bearer" and is_valid(bearer)) or is_valid(cookie):
            return None
        detail = "A token is needed. Open the address that the server printed, or send 'Authorization: Bearer TOKEN'."
        return JSONResponse({"detail": detail}, 401, {"www-authenticate": "Bearer"})

    def _limited(self, request: Request, receive: Receive) -> Receive:
        """Stop a body at its limit: before it is read if it announces its size, and else on the way."""
        limit = self.policy.max_upload_bytes if request.scope["path"] == "/api/files" else MAX_JSON_BYTES
        announced, received = int(request.headers.get("content-length", 0)), 0
        too_large = HTTPException(
            413, f"The request is larger than the limit of {limit / 2**20:,g} MB. A log shrinks when gzipped."
        )

        async def counted() -> Message:
            nonlocal received
            if announced > limit:
                raise too_large
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise too_large
            return message

        return counted
