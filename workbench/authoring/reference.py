"""The reference of the installed analysers."""

from workbench.plugin.analyser import analysers, data_types
from workbench.plugin.conversion import noun
from workbench.plugin.registry import plugins
from workbench.plugin.signature import Among, Parameter, choices_of


def as_markdown() -> str:
    """Return the reference of the installed analysers as Markdown."""
    lines = [
        "# Reference",
        "",
        "`workbench reference` prints this page. Each analyser is `wb.NAME`, `workbench NAME` with `-` for `_`, and",
        "`POST /api/analysers/NAME`. Data comes first; a reader's options go under its name, as in `--log.case`.",
    ]
    for plugin in plugins():
        own = sorted((each.name, each.value.signature) for each in plugin.adds if each.point is analysers)
        lines += ["", f"## The plugin {plugin.name}"] * bool(own)
        for name, signature in own:
            lines += ["", f"### {name}", "", signature.description]
            rows = [
                _row(each, " or ".join(dict.fromkeys(map(noun, data_types(each))))) for each in signature.data
            ]
            rows += [_row(each, "") for each in signature.options]
            lines += ["", "| Parameter | Default | Meaning |", "|---|---|---|", *rows] * bool(rows)
    return "\n".join(lines) + "\n"


def _row(parameter: Parameter, takes: str) -> str:
    default = (
        "required"
        if parameter.required
        else ""
        if parameter.default in (None, ())
        else f"`{parameter.default}`"
    )
    choices = choices_of(parameter.annotation)
    listed = (
        ""
        if isinstance(choices, Among) or not choices
        else f" One of {', '.join(f'`{each}`' for each in choices)}."
    )
    meaning = (parameter.help or f"{takes[:1].upper()}{takes[1:]}.") + listed
    return f"| `{parameter.name}` | {default} | {meaning.replace('|', chr(92) + '|')} |"
