"""What can stop a command, and the exit status that goes with it."""

EXIT_FINDINGS = 1
EXIT_USAGE = 2
EXIT_UNREACHABLE = 3
EXIT_BUG = 70


class McpgenError(Exception):
    """A failure that is explained to the user in a message, without a traceback."""

    exit_status = EXIT_USAGE


class UsageError(McpgenError):
    """The command line, or a file that it names, is wrong."""


class UnreachableError(McpgenError):
    """One or more servers could not be reached."""

    exit_status = EXIT_UNREACHABLE
