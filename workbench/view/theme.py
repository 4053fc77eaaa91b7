"""The colours and the font of every picture."""

FONT = "Helvetica,Arial,sans-serif"

INK, MUTED, GREY, GRID = "#1f2933", "#616e7c", "#9aa5b1", "#e4e7eb"
BLUE, MID_BLUE, LIGHT_BLUE, PALE_BLUE = "#1b4f8a", "#5b8fc9", "#d5e4f5", "#eef4fb"
RED, LIGHT_RED, PALE_RED = "#b5403a", "#ee8f88", "#fdeceb"
GREEN, PALE_GREEN = "#2f8f5b", "#cdeccf"
AMBER, WHITE = "#d9a441", "#ffffff"

CATEGORIES = (BLUE, "#e08a1e", GREEN, "#7b4fa3", "#2aa5b8", "#8a6d4f", "#d977b0", "#a8b331", RED)
"""For things that only need telling apart. Red comes last, since elsewhere it means trouble."""


def blend(first: str, second: str, share: float) -> str:
    """Return the colour that lies a `share` of the way from the first to the second."""
    channels = zip(bytes.fromhex(first[1:]), bytes.fromhex(second[1:]), strict=True)
    return "#" + bytes(round(low + share * (high - low)) for low, high in channels).hex()
