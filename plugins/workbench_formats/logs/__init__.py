"""From a sheet to an event log, step by step as `reading.py` lists them, and back to a table."""
