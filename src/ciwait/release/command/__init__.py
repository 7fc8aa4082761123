"""The process of `ciwait run`'s command, and the recording of its kubectl and Helm calls."""
