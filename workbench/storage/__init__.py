"""Files as readers see them, saving, the codec with its upgrades, and provenance."""
