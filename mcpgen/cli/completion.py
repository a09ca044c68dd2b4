"""`mcpgen completion`."""

import click


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print a shell's completion script.

    It completes commands and options, and servers, tools and arguments from
    the snapshots.

    \b
    bash, in ~/.bashrc:  eval "$(mcpgen completion bash)"
    zsh, in ~/.zshrc:    eval "$(mcpgen completion zsh)"
    fish, once:          mcpgen completion fish > ~/.config/fish/completions/mcpgen.fish
    """
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    kind = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    click.echo(kind(ctx.find_root().command, {}, "mcpgen", "_MCPGEN_COMPLETE").source())
