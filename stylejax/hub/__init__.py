"""Hugging Face configs, tokenizers and weights, mapped onto `models/`."""
