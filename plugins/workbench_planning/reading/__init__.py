"""Plans from files, dicts and frames: their tables become entries, and the entries a plan."""
