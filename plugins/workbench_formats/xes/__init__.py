"""Event logs in XML: XES and MXML."""
