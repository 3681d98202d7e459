"""Lists the public items that no running example shows, and fails if there are any.

Usage: python tools/docs.py burn_prob.json, with rustdoc's JSON output.

An item is shown if its docs have an example, or if it is named in the example of its type, of its trait, or
of an item that its docs link to.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Item = dict[str, Any]
Index = dict[str, Item]


def examples(item: Item) -> str:
    """The code in an item's docs that runs."""
    blocks = re.findall(r"^```(.*?)\n(.*?)^```", item["docs"] or "", re.MULTILINE | re.DOTALL)
    return "".join(code for tags, code in blocks if tags in ("", "rust"))


def members(item: Item, index: Index) -> list[Item]:
    """What a module holds or exports, a trait's methods, or a type's inherent ones."""
    [(kind, inner)] = item["inner"].items()
    if kind == "use":
        numbers = [inner["id"]]
    elif kind in ("module", "trait"):
        numbers = inner["items"]
    elif kind == "macro":
        numbers = []
    else:
        blocks = [index[str(block)]["inner"]["impl"] for block in inner.get("impls", [])]
        numbers = [number for block in blocks if block["trait"] is None for number in block["items"]]
    return [index[str(number)] for number in numbers if str(number) in index]


def unshown(item: Item, parent: Item, index: Index) -> Iterator[str]:
    """A line for each item from this one down that lacks an example."""
    [(kind, inner)] = item["inner"].items()
    is_listed = kind in ("function", "struct", "enum", "trait", "macro") or (
        kind == "module" and not inner["is_stripped"]
    )
    if is_listed and not examples(item):
        linked = [index[str(target)] for target in item["links"].values() if str(target) in index]
        owners = [] if {"module", "use"} & set(parent["inner"]) else [parent]
        if not any(re.search(rf"\b{item['name']}\b", examples(other)) for other in owners + linked):
            name = "::".join(each["name"] for each in [*owners, item])
            yield f"{item['span']['filename']}: {name} has no example"
    for member in members(item, index):
        yield from unshown(member, item, index)


def main() -> None:
    crate = json.loads(Path(sys.argv[1]).read_text())
    root = crate["index"][str(crate["root"])]
    lines = sorted(set(unshown(root, root, crate["index"])))
    sys.exit("\n".join(lines) or None)


if __name__ == "__main__":
    main()
