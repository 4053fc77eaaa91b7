"""The detectors, one to a module, and what several of them need."""
