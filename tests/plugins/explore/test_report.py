from dataclasses import replace

import pytest

import seen
import workbench as wb
from sample_logs import ORDERS, TEXTBOOK, timed_log
from workbench.view.json import blocks_as_json

LEFT_OUT = {"paths", "arrows", "by_activity", "periods", "handovers"}


def without_ids(blocks):
    return blocks_as_json([replace(block, id="") for block in blocks])


@pytest.mark.parametrize("calendar", [{}, {"hours": "0-10", "holidays": "2024-01-02"}])
def test_a_report_shows_what_each_analyser_shows(calendar):
    log = timed_log(ORDERS)
    report, slow = wb.report(log, **calendar), wb.bottlenecks(log, **calendar)
    lengths, progress = wb.durations(log, **calendar), wb.in_progress(log)
    parts = {
        "Overview": [wb.summary(log)],
        "The process": [wb.dfg(log), wb.variants(log)],
        "Time": [replace(slow, findings=()), wb.dfg(log, by="median", **calendar)],
        "Cases": [replace(lengths, findings=()), progress, wb.dotted_chart(log)],
        "Resources": [wb.resources(log, **calendar), wb.handovers(log)],
    }
    first = "4 cases take 3 different ways through 3 activities; the commonest has 50% of them."
    expected = [wb.Heading("Process report"), *map(wb.Note, [first, *lengths.findings, *slow.findings])]
    for heading, results in parts.items():
        expected.append(wb.Heading(heading))
        for block in (block for result in results for block in result.view()):
            if block.id not in LEFT_OUT and not (heading == "The process" and block.id == "working"):
                expected.append(block)
    assert without_ids(report.view()) == without_ids([*expected, wb.Heading("Notes")])
    assert report.to_dict()["sections"] == list(parts)


def test_the_first_finding_counts_cases_variants_and_activities():
    finding = "6 cases take 3 different ways through 5 activities; the commonest has 50% of them."
    assert wb.report(TEXTBOOK).findings == (finding,)
    assert "the commonest has 70%" in wb.report("[<a>^7, <b>^3]").findings[0]


def test_a_screen_gets_ten_rows_of_a_long_table_and_a_file_all():
    report = wb.report(timed_log("\n".join(f"c{case}: a{case} 0 {case + 2} Ann" for case in range(12))))
    ids = [block.id for block in report.view() if block.id]
    assert len(ids) == len(set(ids))
    excerpt = seen.block(report, "durations_cases_excerpt")
    assert (excerpt.title, excerpt.excerpt, excerpt.folded) == (
        "Slowest cases: the first 10 of 12",
        True,
        False,
    )
    assert seen.table(report, excerpt.id)["Duration, hours"] == [str(hours) for hours in range(13, 3, -1)]
    assert seen.block(report, "durations_cases").folded
    assert (seen.csv(report).columns, seen.csv(report).height) == (
        ["activity", "events", "cases", "condition"],
        12,
    )
    rows = [len(sheet) - 1 for sheet in seen.sheets(report).values()]
    # Activities, health, variants; steps, rework, repeats, work; cases, three of the backlog; resources.
    assert rows == [12, 13, 12, 12, 0, 0, 12, 12, 0, 0, 0, 1]


def test_a_share_that_is_not_quite_all_does_not_read_as_all():
    assert wb.report("[<a,b>^999, <a>]").findings[0].endswith("the commonest has 99.9% of them.")


def test_a_report_heads_its_notes_only_if_it_has_any():
    report = replace(wb.report(TEXTBOOK), notes=())
    assert not isinstance(report.view()[-1], wb.Heading)
    assert replace(report, notes=("Read as UTC.",)).view()[-1].text == "Notes"


def test_working_hours_are_refused_for_a_log_without_times():
    with pytest.raises(wb.InputError, match="needs the times"):
        wb.report(TEXTBOOK, hours="9-17")
