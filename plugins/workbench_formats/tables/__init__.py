"""Tables in and out: delimited text, workbooks, Parquet, frames and folders."""
