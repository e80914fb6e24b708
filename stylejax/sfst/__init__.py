"""Stochastic finite-state transducers, inferred from pairs by GIATI."""
