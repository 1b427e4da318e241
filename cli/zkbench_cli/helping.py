"""Help pages in plain text, under headings. Drawing them with Rich takes longer than all else."""

from collections import defaultdict
from typing import Any

from typer.core import TyperCommand, TyperGroup

from zkbench_cli.options import ROLES


def _write(formatter: Any, sections: dict[str, list[tuple[str, str]]]) -> None:
    for heading, rows in sections.items():
        with formatter.section(heading):
            formatter.write_dl(rows)


class ByRole(TyperGroup):
    """Lists its commands under the role that uses each."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {role: [] for role in ROLES}
        for name, command in self.commands.items():
            role = getattr(command, "rich_help_panel", "")
            sections[role].append((name, command.get_short_help_str(200)))
        _write(formatter, sections)


class ByTopic(TyperCommand):
    """Lists a command's many options under their topics."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                usual = f"{parameter.param_type_name.capitalize()}s"
                sections[getattr(parameter, "rich_help_panel", None) or usual].append(record)
        _write(formatter, sections)
