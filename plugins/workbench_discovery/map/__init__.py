"""The directly-follows graph and its picture, the process map."""
