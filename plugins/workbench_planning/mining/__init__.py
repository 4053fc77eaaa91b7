"""Plans from event logs."""
