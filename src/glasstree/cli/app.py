"""The entry point of the `glasstree` command. It registers the subcommands and reports errors."""

import atexit
import gc
import sys
import warnings
from contextlib import ExitStack, suppress
from typing import Annotated

import typer

import glasstree
from glasstree.cli.commands import (
    compare,
    datasets,
    edit,
    evaluate,
    explain,
    export,
    fit,
    predict,
    refresh,
    segments,
    show,
    stability,
    steps,
    warm_up,
)
from glasstree.cli.console import checked_stdout, note, showing_progress, warning
from glasstree.cli.languages import command_language, take_language
from glasstree.cli.option_groups import expand_option_groups
from glasstree.cli.options import option
from glasstree.cli.translated import TranslatedCommand, TranslatedGroup
from glasstree.errors import GlasstreeWarning, InputError
from glasstree.language import LANGUAGES, tr, tr_noop
from glasstree.system_errors import describe_os_error

# With Python's default, collecting garbage would take a twentieth of a first command's time.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

_COMMANDS = (
    fit.fit,
    predict.predict,
    show.show,
    evaluate.evaluate,
    segments.segments,
    edit.edit,
    refresh.refresh,
    explain.explain,
    steps.steps,
    compare.compare,
    stability.stability,
    export.export,
    datasets.datasets,
    warm_up.warm_up,
)

_LANGUAGE_HELP = tr_noop(
    "The language of results, messages and help: en for English or zh for Chinese (中文). It may also come anywhere "
    "after the command. By default the variable GLASSTREE_LANGUAGE decides."
)

app = typer.Typer(
    cls=TranslatedGroup,
    help=tr_noop("Decision trees that you can read, check and ship."),
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in _COMMANDS:
    app.command(cls=TranslatedCommand)(showing_progress()(expand_option_groups(command)))


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"glasstree {glasstree.__version__}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help=tr_noop("Show the version."))
    ] = False,
    language: Annotated[str | None, option("|".join(LANGUAGES), _LANGUAGE_HELP)] = None,
) -> None:
    """Declare the options that come before any command. --language is here only for the help, since `main` takes it."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends with a message and status 2."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # collecting Numba's many objects at exit would take a fifth of a small fit's time
    sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    with ExitStack() as stack:  # so that errors, too, are reported in the command's language
        try:
            code, other_arguments = take_language(sys.argv[1:] if arguments is None else arguments)
            stack.enter_context(command_language(code))
            _run(other_arguments)
        except InputError as error:
            _fail(str(error))
        except BrokenPipeError:  # the program that reads our output, such as head, has stopped reading
            sys.exit(1)
        except OSError as error:
            _fail(describe_os_error(error))
        except MemoryError:
            _fail(tr("There is not enough memory. Use fewer rows or columns, or limit the tree with --max-depth."))


def _run(arguments: list[str]) -> None:
    with checked_stdout(), warnings.catch_warnings():
        warnings.simplefilter("always", GlasstreeWarning)
        warnings.showwarning = lambda message, *_: warning(str(message))  # without the source file and line
        # On Windows, Typer would expand wildcards even in quotes, and --na "?" could become a file's name.
        app(arguments, prog_name="glasstree", windows_expand_args=False)


def _fail(message: str) -> None:
    with suppress(OSError):  # standard error may be on the same full disk
        note(tr("Error: {message}", message=message))
    sys.exit(2)
