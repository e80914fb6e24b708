"""Stochastic finite-state transducers: inference by GIATI, and Viterbi search."""
