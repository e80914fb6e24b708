"""Named configs: `--config=small` calls `small.get_config()`."""
