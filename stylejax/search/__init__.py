"""Decoding, on arrays only. A model is seen through one step function."""
