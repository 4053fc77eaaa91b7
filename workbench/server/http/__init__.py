"""The HTTP API: who may ask, its routes and their schemas."""
