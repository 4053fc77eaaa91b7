"""A tab on the page of every log."""

import workbench as wb


@wb.pages
def lean_pages() -> list[wb.Page]:
    panel = wb.Panel("first_pass", "Right first time", ["repeatable"])
    return [wb.Page(wb.EventLog, [wb.Tab("rework", "Rework", [panel])])]
