"""The page of a linear program."""

from workbench import LinearProgram, Page, Panel, Tab, pages


@pages
def optimise_pages() -> list[Page]:
    steps = Panel("tableau", "The simplex method", ["relax"], script="tableaux.js")
    tabs = [
        Tab("solution", "Solution", [Panel("solve", "Solution", ["solver", "relax"])], script="editor.js"),
        Tab("sensitivity", "Sensitivity", [Panel("sensitivity", "Sensitivity", ["relax"])]),
        Tab("tableaux", "Tableaux", [steps]),
        Tab("region", "Region", [Panel("graphical", "The feasible region", ["relax"])]),
        Tab("solvers", "Solvers", [Panel("compare_solvers", "All solvers", ["time_limit", "relax"])]),
    ]
    return [Page(LinearProgram, tabs, starter=Tab("program", "A linear program", script="editor.js"))]
