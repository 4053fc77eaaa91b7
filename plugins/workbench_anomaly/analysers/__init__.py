"""An analyser for each kind of data, and one that compares the detectors."""
