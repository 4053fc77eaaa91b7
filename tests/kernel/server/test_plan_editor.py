import pytest
from playwright.sync_api import expect

import workbench as wb
from kernel.server.browsing import go, panel, press


@pytest.fixture
def editor(page):
    go(page, "A small plan")
    return page


def cell(editor, label):
    return editor.get_by_label(label, exact=True)


def test_an_emptied_cell_is_named_and_a_renamed_product_keeps_its_own_usage(editor):
    for label in ("Material cost of Table", "Overtime of Carpentry", "Max demand of Chair in Feb"):
        value = cell(editor, label).input_value()
        cell(editor, label).fill("")
        press(editor, "Save and solve")
        expect(editor.locator("#trouble")).to_contain_text(f"{label} is empty. Write a number")
        expect(cell(editor, label)).to_be_focused()
        cell(editor, label).fill(value)

    cell(editor, "Product of Chair").fill("")
    cell(editor, "Product of Chair").press_sequentially("Table 2")
    editor.get_by_label("Add a figure").first.select_option("setup_cost")
    editor.get_by_label("Add a figure").first.select_option("closing_stock")
    expect(cell(editor, "Setup cost of Table 2")).to_have_value("0")
    press(editor, "Save and solve")
    expect(panel(editor, "plan")).to_contain_text(f"{wb.plan(wb.plan_template()).profit:,.2f}")
