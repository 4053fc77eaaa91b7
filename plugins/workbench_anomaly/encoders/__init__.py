"""From each kind of data to patches."""
