"""The one exception that commands print without a traceback."""


class UserError(ValueError):
    """A mistake that the user can fix. The message names the cause and the fix."""
