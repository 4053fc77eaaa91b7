"""A file format. The reader only makes a table; Workbench finds the way from there to a log."""

import polars as pl

import workbench as wb


@wb.reader(".jsonl", ".ndjson")
def read_json_lines(file: wb.File) -> pl.DataFrame:
    try:
        return pl.read_ndjson(file.text().encode(), infer_schema_length=None)
    except pl.exceptions.PolarsError as error:
        raise wb.InputError(f"{file.name} must have a JSON object on each line ({error}).") from None


@wb.writer(".jsonl", "application/jsonl")
def write_json_lines(log: wb.EventLog) -> bytes:
    return log.to_polars().write_ndjson().encode()
