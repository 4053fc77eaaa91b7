import pytest

import workbench as wb


@pytest.mark.parametrize(
    "text",
    [
        "[<a,b>^2, <check in>, <>]",
        "L1 = [⟨a, b⟩², ⟨ check in ⟩, ⟨⟩].",
        '[\n  <a,b>\n  <"a",b>^{1}\n  <check in>, < >\n]\n',
        "[<a,b>2,<check in>,<>,<z>^0]",
    ],
)
def test_notation_is_read_as_typed_and_from_a_file(text, write):
    for source in (text, write("log.txt", text), write("wide.txt", text, "utf-16")):
        assert dict(wb.variants(source).items()) == {("a", "b"): 2, ("check in",): 1, (): 1}


def test_a_quoted_name_may_hold_commas_and_brackets():
    assert wb.read_log('[<"a, <b>">]').activities == ("a, <b>",)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[<a,b>,\n<c", "line 2: expected a trace"),
        ("[<a,b>^2", "closing ], but found the end"),
        ("[<a,,b>]", "expected an activity"),
        ("[<a>^-1]", "expected a trace"),
        ("[<a>^999999999999]", "limit for this notation"),
    ],
)
def test_bad_notation_is_refused(text, said):
    with pytest.raises(wb.InputError, match=said):
        wb.read_log(text)
