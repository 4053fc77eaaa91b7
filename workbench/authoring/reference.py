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
        signatures = {added.name: added.value.signature for added in plugin.adds if added.point is analysers}
        if signatures:
            lines += ["", f"## The plugin {plugin.name}"]
        for name, signature in sorted(signatures.items()):
            lines += ["", f"### {name}", "", signature.description]
            if rows := [
                _row(parameter, parameter in signature.data)
                for parameter in (*signature.data, *signature.options)
            ]:
                lines += ["", "| Parameter | Default | Meaning |", "|---|---|---|", *rows]
    return "\n".join(lines) + "\n"


def _row(parameter: Parameter, is_data: bool) -> str:
    default = "" if parameter.default in (None, ()) else f"`{parameter.default}`"
    meaning = parameter.help
    if not meaning and is_data:
        takes = " or ".join(dict.fromkeys(map(noun, data_types(parameter))))
        meaning = f"{takes[:1].upper()}{takes[1:]}."
    choices = choices_of(parameter.annotation)
    if choices and not isinstance(choices, Among):
        meaning += f" One of {', '.join(f'`{choice}`' for choice in choices)}."
    meaning = meaning.replace("|", "\\|")
    return f"| `{parameter.name}` | {'required' if parameter.required else default} | {meaning} |"
