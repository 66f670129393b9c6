"""Task metrics, and their comparison with a baseline."""
