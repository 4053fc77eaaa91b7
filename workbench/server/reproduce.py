"""The Python and the commands that make a result again."""

import json
import re
import shlex
from collections.abc import Iterator
from typing import Any

import polars as pl

from workbench.plugin.analyser import analysers, data_types
from workbench.plugin.conversion import reader_options, readers, route
from workbench.plugin.result import Result
from workbench.plugin.signature import Parameter
from workbench.plugin.writer import writers

Call = dict[str, Any]
"""A `file` with its `options`, or an `analyser` with its `options` and a call for each of its `data`."""


def python(call: Call) -> str:
    """Return a script that makes a call's result."""
    variables: dict[str, str] = {}

    def expression(call: Call) -> str:
        arguments = []
        for parameter, given in _data(call):
            is_file = "file" in given
            value = _read_in_python(given, parameter) if is_file else expression(given)
            if not is_file or _reading(given, parameter):
                name = parameter.name
                if name in variables:
                    name += str(len(variables) + 1)
                variables[name], value = value, name
            arguments.append(value if parameter.required else f"{parameter.name}={value}")
        return _function_call(call["analyser"], arguments, call["options"])

    last = expression(call)
    assignments = [f"{name} = {value}" for name, value in variables.items()]
    return "\n".join(["import workbench as wb", "", *assignments, f"result = {last}"])


def _read_in_python(call: Call, parameter: Parameter) -> str:
    if options := _reading(call, parameter):
        function = "read_table" if pl.DataFrame in data_types(parameter) else "read_log"
        return _function_call(function, [repr(call["file"])], options)
    return repr(call["file"])


def _function_call(function: str, arguments: list[str], options: dict[str, Any]) -> str:
    keywords = [f"{name}={value!r}" for name, value in options.items()]
    return f"wb.{function}({', '.join(arguments + keywords)})"


def command(call: Call) -> str:
    """Return the commands that make a call's result, one on each line."""
    lines: list[list[str]] = []

    def words(call: Call) -> list[str]:
        arguments, flags = [], list(_flags("", call["options"]))
        for parameter, given in _data(call):
            if "file" in given:
                path = f"./{given['file']}" if given["file"].startswith("-") else given["file"]
                flags += _flags(f"{parameter.name}.", _reading(given, parameter))
            else:
                earlier = words(given)
                path = f"step{len(lines) + 1}.{_between(given['analyser'], parameter)}"
                lines.append([*earlier, "-o", path])
            arguments += [path] if parameter.required else [f"--{parameter.name}", path]
        return ["workbench", call["analyser"].replace("_", "-"), *arguments, *flags]

    lines.append(words(call))
    return "\n".join(" ".join(map(_quoted, line)) for line in lines)


def _quoted(word: str) -> str:
    """Return a word as sh, PowerShell and cmd all read it or, where there is no such spelling, as sh does."""
    if re.fullmatch(r"[\w./:=+-]+", word):
        return word
    if word.isprintable() and not re.search(r'["“”„$`\\!]', word):
        return f'"{word}"'
    return shlex.quote(word)


def _data(call: Call) -> list[tuple[Parameter, Call]]:
    parameters, given = analysers[call["analyser"]].signature.data, call["data"]
    return [(parameter, given[parameter.name]) for parameter in parameters if parameter.name in given]


def _reading(call: Call, parameter: Parameter) -> dict[str, Any]:
    accepted = {option.name for option in reader_options(*data_types(parameter))}
    return {name: value for name, value in call["options"].items() if name in accepted}


def _flags(prefix: str, options: dict[str, Any]) -> Iterator[str]:
    for name, given in options.items():
        if given is None:
            continue
        for value in given if isinstance(given, list) else [given]:
            negation = "no-" if value is False else ""
            flag = f"--{prefix}{negation}{name}".replace("_", "-")
            text = value if isinstance(value, str) else json.dumps(value)
            if isinstance(value, bool):
                yield flag
            elif not text or text.startswith("-"):  # PowerShell 5 drops an empty word.
                yield f"{flag}={text}"
            else:
                yield from (flag, text)


def _between(analyser: str, parameter: Parameter) -> str:
    """Return a format in which one command can hand its result to the next."""
    made = analysers[analyser].signature.returns
    formats = [
        writer.format
        for writer in writers.installed.values()
        if writer.takes is not Result and route(made, writer.takes) is not None
        for reader in readers.installed.values()
        if f".{writer.format}" in reader.suffixes
        and any(route(reader.signature.returns, wanted) is not None for wanted in data_types(parameter))
    ]
    return next((format for format in ("parquet", "pnml", *formats) if format in formats), "csv")
