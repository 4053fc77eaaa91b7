"""Where the time of the cases goes."""
