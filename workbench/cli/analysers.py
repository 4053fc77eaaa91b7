"""Each analyser's command is derived from its signature."""

import inspect
import os
import sys
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import zip_longest
from operator import or_
from pathlib import Path
from typing import Annotated, Any, Union, get_args, get_origin

import cyclopts
from rich.console import Console

from workbench.errors import InputError
from workbench.plugin.analyser import Analyser, data_types
from workbench.plugin.conversion import Source, conversions, reader_options, readers
from workbench.plugin.signature import Address, Formula, Length, Signature
from workbench.plugin.writer import writer_of
from workbench.progress_reports import listening
from workbench.view.blocks import Note
from workbench.view.terminal import plain, progress_bar, show


def command_of(analyser: Analyser) -> Callable[..., None]:
    """Return a function that runs an analyser, with the signature from which cyclopts makes its flags."""

    def command(*paths: str | None, json_: bool = False, output_: Path | None = None, **given: Any) -> None:
        for parameter, placed in zip_longest(analyser.signature.data, paths):
            path = given.get(parameter.name, placed)
            if path and output_ and _is_same_file(path, output_):
                raise InputError(
                    f"{output_} is the input; saving there would destroy it. Choose another name."
                )
            prefix = f"{parameter.name}__"
            reading = {
                key.removeprefix(prefix): given.pop(key) for key in list(given) if key.startswith(prefix)
            }
            given[parameter.name] = None if path is None else Source(path, reading)
        with progress_bar() as listener, listening(listener):
            result = analyser.run(**given)
            if output_:
                result.save(output_)
        if json_:
            sys.stdout.buffer.write(writer_of(result, "json").write(result) + b"\n")
        elif output_:
            show([*map(Note, result.notes)], Console(stderr=True))
            Console(stderr=True).print(plain(f"Saved {output_}"), soft_wrap=True)
        else:
            show(result.blocks(), Console(width=None if sys.stdout.isatty() else 160))

    parameters = list(_parameters(analyser.signature))
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__doc__ = analyser.signature.description
    return command


def _is_same_file(given: str, output: Path) -> bool:
    """Windows' shells leave a leading ~ for the program to expand."""
    paths = os.path.expanduser(given), os.path.expanduser(output)  # noqa: PTH111 (takes any typed text)
    return all(map(os.path.exists, paths)) and os.path.samefile(*paths)  # noqa: PTH121


def _parameters(signature: Signature) -> Iterator[inspect.Parameter]:
    """Yield a command's arguments, its options, the two for its output, and those of its data's readers."""

    def flag(key: str, annotation: Any, default: Any, **look: Any) -> inspect.Parameter:
        described: Any = Annotated[_bare(annotation), cyclopts.Parameter(**look)]
        return inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=described)

    for data in signature.data:
        kind = inspect.Parameter.POSITIONAL_ONLY if data.required else inspect.Parameter.POSITIONAL_OR_KEYWORD
        yield flag(data.name, str if data.required else str | None, data.default, help=data.help).replace(
            kind=kind
        )
    for option in signature.options:
        look = {"help": option.help, "group": "Options", "show_default": option.default not in ((), None)}
        yield flag(option.name, option.annotation, option.default, **look)
    yield flag("json_", bool, False, name="--json", negative=(), help="Print JSON.", group="Output")
    saving = "Save the result; the suffix chooses the format."
    yield flag("output_", Path | None, None, name=("--output", "-o"), help=saving, group="Output")
    for data in signature.data:
        for option in reader_options(*data_types(data)):
            look = {
                "name": _name(data.name, option.name),
                "help": option.help,
                "group": f"Reading {data.name}",
            }
            yield flag(f"{data.name}__{option.name}", option.annotation, option.default, **look)


def _bare(annotation: Any) -> Any:
    """Leave an annotation's constraints to the validation that all interfaces share."""
    if annotation == Address:
        return str | None
    if annotation in (Formula, Length):
        return str
    if annotation == tuple[Formula, ...]:
        return tuple[str, ...]
    if get_origin(annotation) is Annotated:
        return get_args(annotation)[0]
    if get_origin(annotation) is Union:
        return reduce(or_, map(_bare, get_args(annotation)))
    return annotation


def _name(owner: str, option: str) -> str:
    return f"--{owner}.{option}".replace("_", "-")


def flag_of(owner: str, option: str) -> str:
    """Spell a reader's option for a message; one that is a yes or a no has two spellings."""
    steps = (*(reader.signature for reader in readers.installed.values()), *conversions.installed.values())
    namesakes = (known for step in steps for known in step.options if known.name == option)
    switch = any(bool in (known.annotation, *get_args(known.annotation)) for known in namesakes)
    return f"{_name(owner, option)} or {_name(owner, f'no_{option}')}" if switch else _name(owner, option)
