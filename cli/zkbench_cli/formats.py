"""The flags that say how to read a key or a file of answers. Each is a field of the same name."""

import functools
import inspect
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Annotated, Any, NamedTuple, TypeVar

import typer

Result = TypeVar("Result")

_PANEL = "Reading the file"


class _Flag(NamedTuple):
    help: str
    metavar: str | None = "FIELD"
    type: Any = str | None


def _switch(help: str) -> _Flag:
    return _Flag(help, None, bool)


_FIELDS = {
    "id_field": _Flag("The field of item ids, if its name is not a usual one."),
    "answer_field": _Flag("The field of answers. A dotted path reaches a nested field."),
}
_NOTATION = {
    "index_base": _Flag("The number that stands for the first option.", "0|1", int | None),
    "option_text": _switch("The answers are the options' own text."),
    "decimal_mark": _Flag("Whether numbers read 1,234.5 or 1.234,5.", "point|comma"),
    "brackets": _Flag("Whether (7) is -7, as in accounts, or 7.", "negative|plain"),
    "no_header": _switch("The first row is an item. Fields are then column numbers from 1."),
    "table": _Flag("The worksheet, or the JSON list, that holds the items.", "NAME"),
}
_KEY_FLAGS = {
    **_FIELDS,
    "partial_fields": _Flag(
        "A field of answers that earn partial credit. Repeat it, most credit first.",
        type=list[str] | None,
    ),
    "alias_separator": _Flag("What parts several accepted answers in one field.", "TEXT"),
    "question_field": _Flag("The field of question text."),
    "choices_field": _Flag("The field that lists the options, or one field each: a,b,c,d."),
    "options_field": _Flag("The field that says how many options an item has."),
    "options": _Flag("How many options an item has where the file does not say.", "N", int | None),
    "section_field": _Flag("The field that names each item's section, such as its subject."),
    "split_field": _Flag("The field that names each item's split."),
    "drop": _Flag("Leave this item out. Repeat it for more.", "ID", list[str] | None),
    **_NOTATION,
}
_ANSWER_FLAGS = {
    **_FIELDS,
    "by_position": _switch("Ignore the file's ids: its rows are in the benchmark's order."),
    "ignore_unknown": _switch("Skip rows whose id the benchmark does not have."),
    "allow_outside": _switch("Count as wrong a letter that is no item's option."),
    "extracted": _switch("The values are final answers: look for no cue or pattern in them."),
    **_NOTATION,
    "filter": _Flag("lm-eval: the filter whose answers to take.", "NAME"),
    "metric": _Flag("lm-eval: how to rank options: acc, acc_norm or acc_bytes.", "NAME"),
    "epoch": _Flag("Inspect: the epoch to take.", "N", int | None),
    "allow_aborted": _switch("Take an unfinished run. The items that it lacks count as wrong."),
}


def with_key_format(command: Callable[..., Result]) -> Callable[..., Result]:
    """Replace the command's keyword parameter `form`, a `KeyFormat`, with a flag per field."""
    return _with_flags(command, _KEY_FLAGS, "zkbench.answers.keys", "KeyFormat")


def with_errata_format(command: Callable[..., Result]) -> Callable[..., Result]:
    """The same, less sections and splits, which errata cannot change."""
    flags = {n: flag for n, flag in _KEY_FLAGS.items() if n not in ("section_field", "split_field")}
    return _with_flags(command, flags, "zkbench.answers.keys", "KeyFormat")


def with_answer_format(command: Callable[..., Result]) -> Callable[..., Result]:
    """Replace the command's keyword parameter `form`, an `AnswerFormat`, with a flag per field."""
    return _with_flags(command, _ANSWER_FLAGS, "zkbench.answers.replies", "AnswerFormat")


def _with_flags(
    command: Callable[..., Result], flags: Mapping[str, _Flag], module: str, form: str
) -> Callable[..., Result]:
    @functools.wraps(command)
    def run(**arguments: Any) -> Result:
        given = {name: arguments.pop(name) for name in flags}
        fields = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in given.items()
            if value is not None
        }
        # Imported only now, so that `--help` does not load the readers.
        return command(**arguments, form=getattr(import_module(module), form)(**fields))

    signature = inspect.signature(command)
    parameters = [each for each in signature.parameters.values() if each.name != "form"]
    parameters += [_parameter(name, flag) for name, flag in flags.items()]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters if p.annotation is not p.empty}
    return run


def _parameter(name: str, flag: _Flag) -> inspect.Parameter:
    option = typer.Option(
        f"--{name.replace('_', '-')}", help=flag.help, metavar=flag.metavar, rich_help_panel=_PANEL
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if flag.type is bool else None,
        annotation=Annotated[flag.type, option],
    )
