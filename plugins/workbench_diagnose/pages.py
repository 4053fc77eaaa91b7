"""The tabs on a log's figures by group, its rules, its causes and its changes."""

from workbench import EventLog, Page, Panel, Tab, pages


@pages
def diagnose_pages() -> list[Page]:
    table = Panel("case_table", "Case table", ["measures"], on_request=True)
    breakdown = Panel("breakdown", "A figure for each group", ["measure", "by", "statistic"])
    rules = Panel("check_rules", "Rules", ["rules", "rule_file"], on_request=True)
    causes = [
        Panel("explain", "Why?", ["outcome", "after"]),
        Panel("compare_cases", "Compare two cohorts", ["where", "against"], on_request=True),
    ]
    tabs = [
        Tab("cases", "Cases", [table], position=31),
        Tab("breakdown", "Breakdown", [breakdown], position=52),
        Tab("rules", "Rules", [rules], position=54),
        Tab("causes", "Causes", causes, position=56),
        Tab("changes", "Changes", [Panel("drift", "When did it change?", ["measure"])], position=58),
    ]
    return [Page(EventLog, tabs)]
