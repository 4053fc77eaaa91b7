"""What a column holds and means: numbers, times, zones and roles."""
