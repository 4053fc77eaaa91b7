import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import workbench as wb
from sample_logs import AWKWARD_NAMES, TEXTBOOK, one_case, variants_of
from workbench.view import picture

HOSTILE = ["<script>alert(1)</script>", '"><img src=x>', "[red]x[/blue]", "\x1b[2J", "--> a"]


def texts(svg):
    return [each.text for each in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize("analyse", [wb.alpha, wb.dfg])
def test_awkward_names_are_drawn_as_they_are_written(analyse, tmp_path):
    assert set(AWKWARD_NAMES) <= set(texts(analyse(one_case(AWKWARD_NAMES)).save(tmp_path / "picture.svg")))


def test_a_table_is_drawn_with_its_names_as_they_are_written(tmp_path):
    drawn = texts(wb.footprint(one_case(AWKWARD_NAMES)).save(tmp_path / "picture.svg"))
    assert set(AWKWARD_NAMES) <= set(drawn)


@pytest.mark.parametrize(("suffix", "mark"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("SVG", b"<")])
@pytest.mark.parametrize("analyse", [wb.alpha, wb.summary])
def test_pictures_need_no_program_on_the_path(analyse, suffix, mark, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert (
        analyse(wb.sample("machine_shop")).save(tmp_path / f"picture.{suffix}").read_bytes().startswith(mark)
    )


def test_a_busier_path_is_wider(tmp_path):
    dot = wb.dfg("[<a,b>^9, <a,c>]").save(tmp_path / "map.dot").read_text("utf-8")
    width = {
        int(count): float(pen) for count, pen in re.findall(r'label=" *(\d+) *" penwidth="([\d.]+)"', dot)
    }
    assert width[1] < width[9] < width[10]


@pytest.mark.parametrize("analyse", [wb.alpha, wb.dfg, wb.footprint, wb.variants, wb.summary, wb.read_log])
def test_in_a_notebook_and_a_terminal_names_stay_text_and_nothing_is_fetched(analyse):
    result, tags = analyse(one_case(HOSTILE)), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.feed(result._repr_html_())
    assert "table" in tags
    assert not {"script", "img", "src", "href", "link"} & set(tags)
    assert "[red]x[/blue]" in str(result)
    assert "\x1b" not in str(result)


def test_a_slow_layout_is_ended_and_a_page_says_so(monkeypatch, tmp_path):
    monkeypatch.setattr(picture, "MAX_LAYOUT_SECONDS", 0.3)
    graph = wb.dfg(
        variants_of([(f"a{i}", f"a{j}") for i in range(40) for j in range(40)]), activities=1, paths=1
    )
    with pytest.raises(wb.InputError, match=r"limit of 0.3 s. Show less"):
        graph.save(tmp_path / "map.svg")
    assert "limit of 0.3 s" in graph._repr_html_()


def test_a_notebook_shows_the_net_itself():
    assert wb.alpha(TEXTBOOK)._repr_html_().count("<ellipse") == 7  # Six places, and the sink's second ring.
