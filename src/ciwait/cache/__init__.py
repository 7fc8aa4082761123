"""What has been read from each cluster. Times are seconds since the run's start."""
