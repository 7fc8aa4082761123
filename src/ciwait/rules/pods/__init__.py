"""Pods: whose they are, whether they stay up, and what is wrong with them."""
