"""XML, parsed safely and piece by piece, with errors that an analyst can act on."""

import codecs
import re
from collections.abc import Callable, Iterator
from itertools import chain
from xml.etree.ElementTree import Element, TreeBuilder, indent, tostring
from xml.parsers import expat
from xml.parsers.expat import errors

from workbench import File, InputError

MAX_HELD_BYTES = 64 * 2**20
MAX_HELD_TAGS = 1_000_000

_CUT_OFF = (errors.XML_ERROR_NO_ELEMENTS, errors.XML_ERROR_UNCLOSED_TOKEN, errors.XML_ERROR_PARTIAL_CHAR)
# The encodings that XML 1.0, appendix F, tells apart by a document's first bytes.
_MARKS = {b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16", b"<\0": "utf-16-le", b"\0<": "utf-16-be"}


def has_root(name: str) -> Callable[[bytes], object]:
    """Return a test of whether a file's first bytes are XML with an element of this name."""
    pattern = re.compile(rf"[\x80-\xff\s]*(<.*)?<(\w+:)?{name}[\s>/]".encode(), re.DOTALL)
    return lambda head: pattern.match(head.replace(b"\0", b""))


def local(element: Element) -> str:
    """Return an element's name without its namespace prefix."""
    return element.tag.rpartition(":")[2]


def utf8_blocks(file: File, size: int = 2**22) -> Iterator[bytes]:
    """Yield a document in UTF-8, whatever encoding it declares."""
    blocks = file.blocks(size)
    first = next(blocks, b"")
    declared = re.match(rb"\s*<\?xml[^>]*encoding\s*=\s*[\"']([\w.-]+)", first)
    encoding = _MARKS.get(first[:2]) or (declared[1].decode() if declared else "utf-8")
    try:
        # A declaration that could be read as ASCII is not in UTF-16, though .NET programs write that it is.
        if first[:2] not in _MARKS and codecs.lookup(encoding).name.startswith("utf"):
            yield from chain([first.removeprefix(codecs.BOM_UTF8).lstrip()], blocks)
        else:
            "".encode(encoding)  # Refuses the codecs that are not for text.
            yield from (text.encode() for text in codecs.iterdecode(chain([first], blocks), encoding))
    except (LookupError, UnicodeError) as error:
        message = f"{file.name} is not in the encoding {encoding} that it declares: {error}."
        raise InputError(message) from None


def read_tree(file: File, root_name: str, kind: str) -> Element:
    """Return a whole document, with its elements' names stripped of their namespace prefixes."""
    document = Document(file.name, root_name, kind)
    for block in utf8_blocks(file):
        document.feed(block)
    root = document.close()
    for element in root.iter():
        element.tag = local(element)
    return root


def to_xml(root: Element) -> bytes:
    indent(root)
    text = tostring(root, "unicode").replace("\r", "&#13;")
    if illegal := re.search(r"[^<>]*[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff][^<>]*", text):
        raise InputError(f"XML cannot hold the control character in {illegal[0]!r}. Rename that activity.")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()


class Document:
    """A growing tree. What is finished may be taken out while the rest is still arriving."""

    def __init__(self, name: str, root_name: str, kind: str, *, text: bool = True) -> None:
        self.root: Element | None = None
        self.skipped_lines = 0
        self._held_bytes = self._held_tags = 0
        self._name, self._root_name, self._kind = name, root_name, kind
        self._builder = TreeBuilder()
        self._parser = expat.ParserCreate("utf-8")
        self._parser.StartDoctypeDeclHandler = self._doctype
        self._parser.StartElementHandler = self._open_root
        self._parser.EndElementHandler = self._builder.end
        if text:
            self._parser.CharacterDataHandler = self._builder.data

    def feed(self, piece: bytes, *, last: bool = False) -> None:
        self._held_bytes += len(piece)
        self._held_tags += piece.count(b"<")
        if self._held_bytes > MAX_HELD_BYTES or self._held_tags > MAX_HELD_TAGS:
            limit = f"{MAX_HELD_BYTES >> 20} MiB or {MAX_HELD_TAGS:,} tags"
            raise InputError(f"{self._name} has an XML element larger than the limit of {limit}.")
        try:
            self._parser.Parse(piece, last)
        except expat.ExpatError as error:
            line, cause = error.lineno + self.skipped_lines, expat.ErrorString(error.code)
            if cause in _CUT_OFF:
                problem = f"is cut off at line {line:,}: the rest is missing. Fetch or export it again"
            elif self.root is None:
                problem = f"is not XML, so it cannot be {self._kind} ({cause}, line {line})"
            else:
                problem = f"is damaged at line {line:,}: {cause}"
            raise InputError(f"{self._name} {problem}.") from None

    def take(self, parent: Element | None, *, but_last: bool) -> list[Element]:
        """Remove an element's children and return them. Unless it is known better, the last may still be open."""
        if parent is None:
            return []
        children = parent[:-1] if but_last else parent[:]
        if children:
            del parent[: len(children)]
            self._held_bytes = self._held_tags = 0
        return children

    def close(self) -> Element:
        self.feed(b"", last=True)
        return self._builder.close()

    def _open_root(self, tag: str, attributes: dict[str, str]) -> None:
        self.root = self._builder.start(tag, attributes)
        self._parser.StartElementHandler = self._builder.start
        self._refuse_html(tag)
        if local(self.root) != self._root_name:
            raise InputError(
                f"{self._name} is not {self._kind}: it begins with <{tag}>, not <{self._root_name}>."
            )

    def _doctype(self, name: str, system: str | None, _public: str | None, internal: bool) -> None:
        self._refuse_html(name)
        if system or internal:
            raise InputError(
                f"{self._name} has a DOCTYPE that can declare an XML entity, which is unsafe and which "
                f"{self._kind} never needs. Remove the DOCTYPE."
            )

    def _refuse_html(self, tag: str) -> None:
        if tag.lower() == "html":
            raise InputError(f"{self._name} is an HTML page, not {self._kind}. Download the raw file.")
