"""The one loop that owns state and deadlines. Times are seconds since the run's start."""
