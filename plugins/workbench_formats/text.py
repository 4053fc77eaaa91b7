"""Text files in any usual encoding."""

from workbench import File, InputError


def to_utf8(file: File, encoding: str | None = None) -> tuple[bytes, list[str]]:
    """Return a file's text as UTF-8 with plain line ends, and a note if its encoding had to be guessed."""
    from chardet import EncodingEra, detect

    content = file.read()
    found = (
        encoding or detect(content, encoding_era=EncodingEra.MODERN_WEB, max_bytes=len(content))["encoding"]
    )
    if found is None:
        raise InputError(f"{file.name} is not a text file.")
    try:
        text = content.decode(found)
    except (LookupError, ValueError) as error:
        raise InputError(f"{file.name} cannot be read as {found}: {error}.", options=["encoding"]) from None
    guessed = not (encoding or text.isascii() or found.lower().startswith("utf"))
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removeprefix("\ufeff").encode(), [f"The text was read as {found}."] if guessed else []
