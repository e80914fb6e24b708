"""Metrics and significance tests. Nothing here imports JAX."""
