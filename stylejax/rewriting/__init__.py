"""Text in, text out, for any kind of model."""
