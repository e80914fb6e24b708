"""Log messages on standard error."""

import logging
import sys


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since a progress bar stands in for it to keep lines above itself.
        print(self.format(record), file=sys.stderr, flush=True)


def show_logs() -> None:
    """Does nothing if the caller has given the `stylejax` logger a handler or a level."""
    logger = logging.getLogger("stylejax")
    if not logger.handlers and not logger.level:
        logger.addHandler(_StandardError())
        logger.setLevel(logging.INFO)
        logger.propagate = False
