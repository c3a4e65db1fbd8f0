"""Pictures of hpp's results."""
