"""The request of each analyser's route, derived from its signature, and the answers that all share."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SkipValidation, create_model

from workbench.plugin.analyser import Analyser, data_types
from workbench.plugin.conversion import reader_options
from workbench.plugin.signature import Parameter, fields

MAX_STEPS = 30

_CLOSED = ConfigDict(extra="forbid", protected_namespaces=())


class Answer(BaseModel):
    """A stored result."""

    id: str
    result: dict[str, Any] = Field(default={}, description="Left out with `Prefer: return=minimal`.")
    formats: list[str] = Field(description="What GET /api/results/{id}?format= accepts.")


class View(BaseModel):
    """A result as the page shows it."""

    html: str

    formats: list[str]
    python: str = Field(description="The lines that reproduce it.")
    command: str


class Change(BaseModel):
    """What to change of an item. A result that was only cached is kept from then on."""

    model_config = _CLOSED

    name: Annotated[str, Field(min_length=1, max_length=200, pattern=r"\S")] | None = None
    reading: dict[str, str | bool | int | list[str]] | None = Field(
        default=None, description="A file's default reading options."
    )


class Step(BaseModel):
    """An analyser that the data passes first. Its result is not stored."""

    model_config = _CLOSED

    analyser: str = Field(max_length=200)
    options: dict[str, Any] = {}


def request_model(name: str, analyser: Analyser) -> type[BaseModel]:
    data = {parameter.name: _data_field(name, parameter) for parameter in analyser.signature.data}
    return create_model(name, __config__=_CLOSED, **data, **_option_fields(analyser.signature.options))


def as_sent(request: BaseModel) -> dict[str, Any]:
    """Return the fields that a request has set, with a dictionary for each reference to data."""
    sent = {name: value for name, value in request if name in request.model_fields_set}
    return {name: as_sent(value) if isinstance(value, BaseModel) else value for name, value in sent.items()}


def offered(options: Iterable[Parameter]) -> list[Parameter]:
    """Return the options that HTTP and the page have: all but paths and addresses."""
    return [option for option in options if not option.names_a_place]


def _option_fields(options: Iterable[Parameter]) -> dict[str, Any]:
    """These only describe the options. Their values are checked by `validate`, as those from Python are."""
    described = fields(offered(options))
    return {name: (Annotated[kind, SkipValidation], field) for name, (kind, field) in described.items()}


def _data_field(analyser: str, parameter: Parameter) -> Any:
    """Data is an id, or an object with the id and its reader's options."""
    reference = create_model(
        f"{analyser}_{parameter.name}",
        __config__=_CLOSED,
        id=(str, Field(max_length=1000, description="The id of a file or a result.")),
        through=(list[Step], Field([], max_length=MAX_STEPS)),
        **_option_fields(reader_options(*data_types(parameter))),
    )
    either = BeforeValidator(lambda sent: {"id": sent} if isinstance(sent, str) else sent, str | reference)
    kind = Annotated[reference, either]  # type: ignore[valid-type]
    if parameter.required:
        return kind, Field(description=parameter.help)
    return kind | None, Field(None, description=parameter.help)
