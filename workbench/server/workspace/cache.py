"""What was worked out from an item and can be again: parsed files and drawings. Workers write it."""

import json
import secrets
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from workbench.plugin.registry import versions


def fingerprint(*parts: Any) -> str:
    """Return a key for what these parts give with the plugins that are installed."""
    return sha256(json.dumps([parts, versions()], sort_keys=True, default=str).encode()).hexdigest()[:32]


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
