"""The request of each analyser's route, derived from its signature, and the answers that all share."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model

from workbench.plugin.analyser import Analyser, data_types
from workbench.plugin.conversion import reader_options
from workbench.plugin.signature import Parameter, fields

_CLOSED = ConfigDict(extra="forbid", protected_namespaces=())


class Answer(BaseModel):
    """A stored result."""

    id: str
    result: dict[str, Any]
    formats: list[str] = Field(description="What GET /api/results/{id}?format= accepts.")


class Problem(BaseModel):
    """What is wrong with a request or its data."""

    detail: str
    options: list[str] = Field(default=[], description="The options that would settle it, such as log.case.")


class Job(BaseModel):
    """Work that was started with `Prefer: respond-async`."""

    id: str
    status: Literal["running", "done", "failed"] = "running"
    result_id: str | None = None
    detail: str | None = Field(default=None, description="Why it failed.")


def request_model(name: str, analyser: Analyser) -> type[BaseModel]:
    data = {each.name: _data_field(name, each) for each in analyser.signature.data}
    return create_model(name, __config__=_CLOSED, **data, **fields(analyser.signature.options))


def _data_field(analyser: str, parameter: Parameter) -> Any:
    """Data is an id, or an object with the id and its reader's options."""
    reference = create_model(
        f"{analyser}_{parameter.name}",
        __config__=_CLOSED,
        id=(str, Field(max_length=1000, description="The id of a file or a result.")),
        **fields(reader_options(data_types(parameter)[0])),
    )
    either = BeforeValidator(
        lambda given: {"id": given} if isinstance(given, str) else given, str | reference
    )
    kind = Annotated[reference, either]  # type: ignore[valid-type]
    return (
        (kind, Field(description=parameter.help))
        if parameter.required
        else (kind | None, Field(None, description=parameter.help))
    )
