"""Devices, precision and saved models."""
