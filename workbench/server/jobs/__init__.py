"""Running analyses: the service that routes call, its queue and its worker processes."""
