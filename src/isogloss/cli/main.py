"""The `isogloss` program."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import isogloss
from isogloss.cli.ending import tidy_ending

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


def build_app() -> typer.Typer:
    app = typer.Typer(
        cls=_Commands,
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for module in _ORDER:
        app.add_typer(import_module(f"isogloss.cli.commands.{module}").app)
    return app


def main(arguments: list[str] | None = None) -> None:
    with tidy_ending():
        build_app()(arguments, prog_name="isogloss")
