"""One line for each thing that a program can rely on. Run it to print today's lines."""

import dataclasses
import inspect
import re
import tempfile

import typer.main
from pydantic import BaseModel

import zkbench
from zkbench_cli.main import app
from zkbench_ledger import open_ledger
from zkbench_ledger.operator import Operator
from zkbench_ledger.server import create_app


def commands(command, path="zkbench"):
    yield f"command {path}"
    positions = [one for one in command.params if one.param_type_name == "argument"]
    for one in command.params:
        names = (
            [f"#{positions.index(one)}"] if one in positions else [*one.opts, *one.secondary_opts]
        )
        shown = one.get_help_record(typer.Context(command))[0]
        choices = [
            word for found in re.findall(r"<([\w-]+\|[\w|-]+)>", shown) for word in found.split("|")
        ]
        for name in names:
            yield f"flag {path} {name}" + " (required)" * one.required
            yield from (f"choice {path} {name} {choice}" for choice in choices)
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{path} {name}")


def routes():
    with (
        tempfile.TemporaryDirectory() as folder,
        Operator.create(f"{folder}/ledger.db") as operator,
    ):
        paths = create_app(operator).openapi()["paths"]
    for path, methods in paths.items():
        for method, operation in methods.items():
            yield f"route {method.upper()} {path}"
            for one in operation.get("parameters", ()):
                yield (
                    f"query {method.upper()} {path} {one['name']}" + " (required)" * one["required"]
                )


def parameters(name, function):
    yield f"name {name}"
    for at, one in enumerate(inspect.signature(function).parameters.values()):
        place = f" #{at}" * (one.kind is one.POSITIONAL_OR_KEYWORD)
        needed = one.default is one.empty and one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)
        yield f"parameter {name} {one.name}{place}" + " (required)" * needed


def members(name, kind):
    if issubclass(kind, BaseModel):
        yield from (f"name {name}.{field}" for field in kind.model_fields)
    elif dataclasses.is_dataclass(kind):
        yield from (f"name {name}.{field.name}" for field in dataclasses.fields(kind))
    elif "__init__" in vars(kind):
        yield from parameters(name, kind)
    for member, value in vars(kind).items():
        if member.startswith("_"):
            continue
        if isinstance(value, property):
            yield f"name {name}.{member}"
        elif inspect.isroutine(value):
            yield from parameters(f"{name}.{member}", getattr(kind, member))


def python_api():
    public = {f"zkbench.{name}": getattr(zkbench, name) for name in zkbench.__all__}
    public |= {
        "zkbench_ledger.open_ledger": open_ledger,
        "zkbench_ledger.operator.Operator": Operator,
    }
    public |= {"zkbench_ledger.server.create_app": create_app}
    for name, value in public.items():
        yield f"name {name}"
        yield from members(name, value) if inspect.isclass(value) else parameters(name, value)


def interface():
    return {*commands(typer.main.get_command(app)), *routes(), *python_api()}


if __name__ == "__main__":
    print(*sorted(interface()), sep="\n")
