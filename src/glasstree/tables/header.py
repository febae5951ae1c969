"""Giving the columns distinct names, from the cells of a header row."""

from collections import Counter
from typing import NamedTuple

from glasstree.errors import DataWarning, listed, warn
from glasstree.language import tr
from glasstree.tables.raw import Source


class ColumnNames(NamedTuple):
    names: list[str]
    generated: tuple[str, ...]  # the names of the columns whose header cell was empty
    repeated: tuple[str, ...]  # the names that several columns had


def name_columns(header: list[str], source: Source) -> ColumnNames:
    """The header "age", "", "age" gives the names age, column2 and age_2, with a warning about the last."""
    titles = [" ".join(cell.split()) for cell in header]
    wanted_names = [title or f"column{number}" for number, title in enumerate(titles, 1)]
    taken = set(wanted_names)
    last_suffix: Counter[str] = Counter()
    names = []
    for wanted in wanted_names:
        last_suffix[wanted] += 1
        if last_suffix[wanted] == 1:
            names.append(wanted)
            continue
        while f"{wanted}_{last_suffix[wanted]}" in taken:
            last_suffix[wanted] += 1
        name = f"{wanted}_{last_suffix[wanted]}"
        taken.add(name)
        names.append(name)

    generated = tuple(name for name, cell in zip(names, header, strict=True) if not cell)
    repeated = tuple(wanted for wanted, suffix in last_suffix.items() if suffix > 1)
    if repeated:
        renamed = [name for name, cell, title in zip(names, header, titles, strict=True) if cell and name != title]
        message = tr(
            "{file} has several columns called {names}. They became {new_names}.",
            file=source.name,
            names=listed(repeated),
            new_names=listed(renamed),
        )
        warn(message, DataWarning)
    return ColumnNames(names, generated, repeated)
