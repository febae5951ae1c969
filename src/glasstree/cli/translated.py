"""Typer's classes of commands, with our own help, and with errors in the user's language."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from glasstree.cli.console import note
from glasstree.cli.help_pages import help_page
from glasstree.cli.usage_errors import UsageError, usage_error_lines
from glasstree.language import ENGLISH, current_language


class TranslatedCommand(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        formatter.write(help_page(ctx, formatter.width))


class TranslatedGroup(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        formatter.write(help_page(ctx, formatter.width))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with _translating_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with _translating_errors():  # This is where the subcommand is found and its arguments are parsed.
            return super().invoke(ctx)


@contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        is_help_page = type(error).__name__ == "NoArgsIsHelpError"
        if is_help_page or current_language() == ENGLISH:
            raise
        for line in usage_error_lines(error):
            note(line)
        raise typer.Exit(error.exit_code) from None
