"""What was worked out from an item and can be again: parsed files and drawings. Workers write it."""

import json
import secrets
import sys
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from workbench.plugin.registry import plugins, versions


def fingerprint(*parts: Any) -> str:
    """Return a key for what these parts give with the plugins that are installed."""
    return sha256(
        json.dumps([parts, versions(), _last_edits()], sort_keys=True, default=str).encode()
    ).hexdigest()[:32]


@cache
def _last_edits() -> list[float]:
    """Return when the files of the kernel and the plugins were written, since code changes within one version too."""
    modules = (sys.modules.get(name) for name in {"workbench", *(plugin.module for plugin in plugins())})
    folders = (Path(folder) for module in modules for folder in getattr(module, "__path__", ()))
    return sorted(path.stat().st_mtime for folder in folders for path in folder.rglob("*.py"))


def cache_path(item_path: Path, *parts: str) -> Path:
    """Return where to cache what these parts give for an item."""
    return item_path.parent.with_name("cache") / f"{item_path.name}.{fingerprint(*parts)}"


def write_cache(path: Path, content: bytes) -> None:
    """Write a whole file, or none: a full disk is no reason to fail what has been computed."""
    draft = path.parent.with_name("drafts") / secrets.token_hex(12)
    with suppress(OSError):
        try:
            draft.write_bytes(content)
            if path.parent.with_name("items").joinpath(path.stem).exists():
                draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
