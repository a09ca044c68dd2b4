"""The options and the printing that `check` and `diff` share."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, NoReturn

import click

from mcpgen.cli import output

if TYPE_CHECKING:
    from mcpgen.drift.report import Report

format_option = click.option(
    "--format",
    "format_name",
    type=click.Choice(("text", "json", "markdown", "github", "junit", "sarif")),
    default="text",
    show_default=True,
    help="How to print the report.",
)
fail_on_option = click.option(
    "--fail-on",
    type=click.Choice(("breaking", "warning", "info", "never")),
    help="The mildest finding that fails.  [default: the config's fail_on, or info]",
)
server_option = click.option(
    "--server",
    "servers",
    metavar="NAME",
    multiple=True,
    help="Only this server. Repeatable.",
)


def finish(report: Report, format_name: str) -> NoReturn:
    """Print the report and exit with its status."""
    from mcpgen.drift.formats import render

    ctx = click.get_current_context()
    text = render(report, format_name, verbose=ctx.meta.get(output.LEVEL) == "verbose")
    silent = output.is_quiet() and format_name == "text" and not report.notices
    if report.findings or report.unreachable or not silent:
        click.echo(text, color=False if os.environ.get("NO_COLOR") else None)
    if format_name not in ("text", "github"):  # The report is probably going to a file.
        for server in report.unreachable:
            output.fail(f"{server} could not be checked")
    ctx.exit(report.exit_status)
