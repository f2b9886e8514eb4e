"""Gives each value of a label or a text column one name, however a format spells it."""

from collections.abc import Callable, Iterable

from spiking_ccon.aliases import Label
from spiking_ccon.errors import UserError
from spiking_ccon.tables import cells


class Vocabulary:
    """`known` are a model's names. `policy` is "merge" or "keep", for two spellings that may be one value."""

    def __init__(self, known: Iterable[Label], policy: str | None) -> None:
        self._policy = policy
        self.known = list(known)
        self._exact = {name for name in self.known if isinstance(name, str)}
        self._by_spelling = {cells.spelling(name) or "": name for name in reversed(self.known)}
        self._by_meaning = {cells.meaning(word): name for word, name in self._by_spelling.items()}
        self._met: set[Label] = set()

    def name(self, cell: Label, found: Callable[[], str], as_given: Label = None) -> Label:
        """A new value is named by its spelling, unless `as_given`. `found` starts the message of an error."""
        word = cells.spelling(cell)
        if word is None:
            return None
        if isinstance(cell, str) and cell.strip() in self._exact:
            name: Label = cell.strip()
        elif word in self._by_spelling:
            name = self._by_spelling[word]
        else:
            name = self._by_spelling[word] = self._new_name(cell, word, found, word if as_given is None else as_given)
        self._met.add(name)
        return name

    def _new_name(self, cell: Label, word: str, found: Callable[[], str], own: Label) -> Label:
        meaning = cells.meaning(word)
        earlier = self._by_meaning.setdefault(meaning, own)
        if earlier is own or self._policy == "merge":
            return earlier
        both_text = isinstance(cell, str) and isinstance(earlier, str)
        if self._policy == "keep" and both_text:
            return own
        if not isinstance(meaning, str) and (earlier not in self._met or not both_text):
            return earlier  # another format's way to write the model's number
        how = "letter case or a full stop" if isinstance(meaning, str) else "how the number is written"
        raise UserError(
            f"{found()} {word!r}, which differs from {earlier!r} only in {how}. "
            "Say --label-case merge if they are the same, or --label-case keep if they are not."
        )
