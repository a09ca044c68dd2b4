"""The arguments and options that several commands take."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from mcpgen.cli import output

F = TypeVar("F", bound=Callable[..., Any])

_FILE = click.Path(dir_okay=False, path_type=Path)

config_argument = click.argument(
    "config_path", metavar="[CONFIG]", type=_FILE, default="mcp.yaml"
)
config_option = click.option(
    "-c",
    "--config",
    "config_path",
    type=_FILE,
    default="mcp.yaml",
    show_default=True,
    help="The config file.",
)


def verbosity(command: F) -> F:
    """Add --quiet and --verbose, which may stand before or after a command's name."""

    def remember(ctx: click.Context, option: click.Parameter, given: bool) -> None:
        if given:
            ctx.meta[output.LEVEL] = option.name

    for flags, text in (
        (("-v", "--verbose"), "Say more."),
        (("-q", "--quiet"), "Print only results, warnings and errors."),
    ):
        add = click.option(
            *flags, is_flag=True, expose_value=False, callback=remember, help=text
        )
        command = add(command)
    return command
