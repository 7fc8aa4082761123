"""Argo CD and Flux, followed to the workloads and hooks that they deploy."""
