"""Rewrite the last section of api.md from the docstrings of the public names. Run `make api-reference`."""

import inspect
import re
import textwrap
from pathlib import Path

import tempnet_cli

PAGE = Path(__file__).with_name("api.md")
HEADING = "## Reference\n"


def format_signature(value):
    if inspect.isclass(value) and issubclass(value, Exception):
        return ""
    parameters = [item.replace(annotation=item.empty) for item in inspect.signature(value).parameters.values()]
    return str(inspect.Signature(parameters))


def format_section(title, body):
    if title == "Examples":
        return f"```pycon\n{body}\n```"
    items = re.findall(r"^(\S.*)((?:\n +.*)*)", body, re.MULTILINE)
    if title in ("Parameters", "Returns", "Raises"):
        body = "\n".join(format_item(head, " ".join(text.split())) for head, text in items)
    return f"**{title}**\n\n{body}"


def format_item(head, text):
    name, _, type_name = head.partition(" : ")
    item = f"- `{name}`{f' ({type_name})' if type_name else ''}: {text}"
    return textwrap.fill(item, 120, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False)


def format_entry(name):
    value = getattr(tempnet_cli, name)
    description, *sections = re.split(r"\n\n(\w[\w ]*)\n-{3,}\n", inspect.getdoc(value))
    blocks = [f"### `{name}`", f"`{name}{format_signature(value)}`", description]
    blocks += map(format_section, sections[::2], sections[1::2])
    if name == "Result":
        members = {key: member for key, member in vars(value).items() if not key.startswith("_")}
        items = (format_item(key, " ".join(inspect.getdoc(member).split())) for key, member in members.items())
        blocks.insert(-1, "**Members**\n\n" + "\n".join(items))
    return re.sub(r"(?<!`)``(?!`)", "`", "\n\n".join(blocks))


def generate_page():
    names = sorted(tempnet_cli.__all__, key=lambda name: (not name.islower(), name.endswith("Error"), name))
    introduction = PAGE.read_text().partition(HEADING)[0]
    return f"{introduction}{HEADING}\n" + "\n\n".join(map(format_entry, names)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(generate_page())
