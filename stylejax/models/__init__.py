"""Neural sequence-to-sequence models, on arrays only."""
