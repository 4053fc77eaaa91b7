"""Starting the server."""

import ipaddress
import secrets
import socket
from collections.abc import Sequence
from pathlib import Path

import uvicorn

from workbench.errors import InputError
from workbench.server.app import create_app
from workbench.server.http.guard import Policy
from workbench.server.jobs.workers import Limits
from workbench.server.workspace.catalogue import Workspace

__all__ = ["Limits", "serve"]


def serve(
    host: str,
    port: int,
    folder: Path,
    token: str,
    host_names: Sequence[str],
    max_upload_bytes: int,
    limits: Limits,
) -> None:
    """Listen until interrupted. A server that others can reach, directly or through a proxy, needs a token."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        detail = f"Cannot listen on {host}, port {port} ({error}). Choose another --host or --port."
        raise InputError(detail) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address, port = ipaddress.ip_address(listener.getsockname()[0]), listener.getsockname()[1]
    exposed = not address.is_loopback
    made_up = secrets.token_urlsafe(24) if not token and (exposed or host_names) else ""
    names = (*host_names, host, socket.gethostname()) if exposed else host_names
    policy = Policy(token or made_up, tuple(name.lower() for name in names), exposed, max_upload_bytes)
    app = create_app(Workspace(folder), policy, limits)

    shown = f"[{host}]" if ":" in host else host
    query = f"?token={made_up or 'YOUR_TOKEN'}" if policy.token else ""
    url = f"http://{'localhost' if address.is_unspecified else shown}:{port}/{query}"
    print(f"Workbench is at {url}\nIts workspace is {folder}. Ctrl-C stops it.", flush=True)
    # No access log: the address that opens the page holds the token.
    config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=3)
    uvicorn.Server(config).run([listener])
