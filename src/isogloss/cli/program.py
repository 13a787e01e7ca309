"""The `isogloss` program, put together from its groups of commands."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import isogloss

# The groups of commands, as a newcomer meets them.
_ORDER = ["training", "queries", "convert", "plots", "alignment", "classify", "associations", "symmetry"]


class _Commands(TyperGroup):
    """Lists each command with the whole of its first paragraph, which Typer would cut off at the line's end."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for command in self.commands.values():
            for each in command, *getattr(command, "commands", {}).values():
                each.short_help = (each.help or "").partition("\n\n")[0]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"isogloss {isogloss.__version__}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Train, align and explore word vectors. New here? Try: isogloss demo"""


def build_app(command: str | None = None) -> typer.Typer:
    app = typer.Typer(
        cls=_Commands,
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for group in _groups(command):
        app.add_typer(group)
    return app


def _groups(command: str | None) -> list[typer.Typer]:
    """The group that holds `command`, or else all of them. Typer takes its time over every option that it is given."""
    groups = []
    for module in _ORDER:
        groups.append(group := import_module(f"isogloss.cli.commands.{module}").app)
        names = [each.name or each.callback.__name__ for each in (*group.registered_commands, *group.registered_groups)]
        if command in names:
            return [group]
    return groups
