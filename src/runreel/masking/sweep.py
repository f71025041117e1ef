"""One pass over the data of one trace. Whatever needs no change is returned as the same object."""

import re
from collections.abc import Iterator
from typing import Any

from runreel.masking import escapes, hits, json_text
from runreel.masking.detectors import Context, Hit, numbers
from runreel.masking.escapes import Edit
from runreel.masking.json_text import Members
from runreel.masking.known import Known, kind_of
from runreel.masking.names import finder, remembered
from runreel.masking.policy import Done, Policy
from runreel.masking.rules import HEADERS, LABEL_KEYS, VALUE_KEYS, Treatment, is_model_text
from runreel.masking.scanner import QUIET, Scan

_WHOLE = frozenset(("dropped", "secret", "token", "pseudonym"))
_LEAST_PERSONAL = 10**6  # of numbers
_MOST_SEARCHES = 100
_SPACED = re.compile(r"[^ \n]{0,40}+ [^\n]")
_ODD_ESCAPE = re.compile(r'\\[^n"]')
_MEDIA = re.compile(r"(?:data:[\w/+.-]+;base64,)?[A-Za-z0-9+/]{256,}+={0,2}")
_SCHEMA_KEYS = frozenset(("anyOf", "oneOf", "allOf", "$ref", "enum"))
_SCHEMA_TYPES = ("string", "integer", "number", "boolean", "object", "array", "null")


def _is_schema(data: Any) -> bool:
    """Whether `data` defines a property instead of giving its value."""
    if not isinstance(data, dict | Members):
        return False
    members = dict(data)
    kind = members.get("type")
    typed = isinstance(kind, list) or (isinstance(kind, str) and kind.lower() in _SCHEMA_TYPES)
    described = members.keys() <= {"title", "description"}
    return "value" not in members and (typed or described or not _SCHEMA_KEYS.isdisjoint(members))


class Sweep:
    def __init__(self, policy: Policy, known: Known, mentions: set[str] | None = None) -> None:
        """`mentions` are the words in which a first sweep left the run's names."""
        self.replaced: list[tuple[str, str]] = []  # kinds and stand-ins, in order
        self._policy = policy
        self._known = known
        self._literals = known.literal_finder()
        self._mentions = mentions
        self._known_numbers = len(known.numbers)
        self._inner_names: set[str] | None = None  # all that the JSON text around has, if that is known
        self._results: list[str] = []
        self._passed_over: list[str] = []
        self._edits: dict[tuple[str, str], list[Edit]] = {}
        self._done: dict[tuple[str, str], Done] = {}
        self._noted: list[tuple[str, str, str]] = []

    def second(self) -> "Sweep | None":
        """Another sweep, if this one may have left something unmasked before it knew it to be personal."""
        known, mentions = self._known, None
        if known.names:
            mentions = known.names.mentioned_in("\n".join(map(_legible, set(self._results))))
        outdated = known.literal_finder() is not self._literals or (
            len(known.numbers) > self._known_numbers
            and not known.numbers.keys().isdisjoint(self._passed_over)
        )
        return Sweep(self._policy, known, mentions) if mentions or outdated else None

    def doubtful(self, data: dict[str, Any] | Members) -> list[tuple[str, Any]]:
        """The members of `data` but for those that are plainly fine, as most are."""
        if self._literals:
            return list(data.items())
        ordinary, scans, mentions = self._policy.ordinary_names, self._policy.scans, self._mentions
        doubtful = []
        for name, item in data.items():
            if name not in ordinary or (mentions and self._may_hold_known(name)):
                doubtful.append((name, item))
            elif type(item) is str:
                if scans.get(item) is not QUIET or (mentions and self._may_hold_known(item)):
                    doubtful.append((name, item))
                else:
                    self._results.append(item)
            elif type(item) not in (int, float) or item >= _LEAST_PERSONAL:
                doubtful.append((name, item))
        return doubtful

    def are_quiet(self, *texts: str) -> bool:
        """Whether `texts`, which stand in no field, are plainly fine."""
        for text in texts:
            if self._policy.scan(text) is not QUIET:
                return False
        self._results += texts
        return not (self._literals or self._mentions) or not self._may_hold_known("\n".join(texts))

    def value(self, data: Any, treatment: Treatment = "") -> Any:
        if treatment == "keep" or data is None or data is True or data is False:
            return data
        if isinstance(data, str):
            return self._whole(data, treatment) if treatment in _WHOLE else self.text(data, treatment)
        if isinstance(data, int | float):
            return self._number(data, treatment)
        if isinstance(data, dict | Members):
            return self._mapping(data, treatment)
        if not isinstance(data, list | tuple):
            raise TypeError(f"{type(data).__name__} is not JSON data")
        items = [self.value(item, treatment) for item in data]
        for place, item in enumerate(data):
            if type(item) in (list, tuple) and len(item) == 2 and _is_header(item[0]):
                items[place] = [item[0], self.value(item[1], "secret")]
        return data if all(new is old for new, old in zip(items, data, strict=True)) else items

    def _mapping(self, data: dict[str, Any] | Members, inherited: Treatment) -> Any:
        changes = {}
        for name, item in self.doubtful(data) if inherited in ("", "plain") else data.items():
            pair = self.member(data, name, item, inherited)
            if pair[0] is not name or pair[1] is not item:
                changes[name, id(item)] = pair  # JSON text may repeat a name
        if not changes:
            return data
        pairs = Members(changes.get((name, id(item)), (name, item)) for name, item in data.items())
        return pairs if isinstance(data, Members) else dict(pairs)

    def member(
        self, data: dict[str, Any] | Members, name: str, item: Any, inherited: Treatment = ""
    ) -> tuple[str, Any]:
        """Mask one name of `data` and its value."""
        treatment = self._policy.fields.treatment(name) if isinstance(name, str) else ""
        if treatment in _WHOLE:
            if _is_schema(item) or (treatment == "token" and "logprob" in dict(data)):
                treatment = ""
        elif inherited in _WHOLE and treatment != "keep":
            treatment = inherited
        elif not treatment and inherited == "person":
            treatment = "name" if name == "name" else ""
        elif not treatment and inherited in ("account", "paper"):  # its other members are sums and dates
            treatment = inherited if str(name).lower() in VALUE_KEYS else ""
        elif not treatment and inherited != "plain":
            treatment = inherited
            if name == "value" and any(_is_header(other) for _, other in data.items()):
                treatment = "secret"
        if name == "contact" and isinstance(item, dict | Members):  # a record, not a phone
            treatment = "" if treatment == "phone" else treatment
        if not treatment and name in VALUE_KEYS and not _is_schema(item):
            labels = (label for key, label in data.items() if key in LABEL_KEYS)
            treatment = next(filter(None, map(self._policy.fields.labelled, labels)), "")
        if treatment in ("name", "birth_date") and _is_schema(item):
            treatment = ""
        return self._name(name), self.value(item, treatment)

    def _name(self, name: Any) -> Any:
        if not isinstance(name, str):
            return self.value(name)
        masked = self._text(name, "")
        self._policy.note_name(name)
        return masked

    def _number(self, number: float, treatment: Treatment) -> Any:
        if treatment == "token":
            return number
        whole = isinstance(number, int) or number.is_integer()
        if treatment not in _WHOLE and not (
            whole and number >= (1000 if self._literals else _LEAST_PERSONAL)
        ):
            return number
        text = str(int(number) if whole else number)
        masked = self.value(text, treatment)
        if masked == text:
            return number
        if not masked.isdigit() or masked[0] == "0":
            return masked
        return float(masked) if isinstance(number, float) and int(masked) < 2**53 else int(masked)

    def _whole(self, value: str, treatment: Treatment) -> str:
        """Mask all of a protected field's value."""
        if not value.strip():
            return value
        if treatment == "token" and is_model_text(value):
            return self.text(value)
        kind: str = "secret" if treatment == "token" else treatment
        if kind == "pseudonym":  # one value has one stand-in, in a field and in a sentence
            found = numbers.kind_of(value)
            evident = found == "card" or (found == "phone" and value[0] == "+")
            kind = found if evident else kind_of(value) or kind
        stand_in = self._stand_in(kind, value)
        if stand_in is not value:
            self._edits[value, stand_in] = list(escapes.narrow(0, value, stand_in))
        return stand_in

    def _stand_in(self, kind: str, value: str) -> str:
        stand_in = self._policy.stand_in(kind, value)
        if stand_in is None:
            return value
        self._note(kind, value, stand_in)
        return stand_in

    def _note(self, kind: str, value: str, stand_in: str) -> None:
        self._known.learn(kind, value)
        self._noted.append((kind, value, stand_in))
        self.replaced.append((kind, stand_in))

    def text(self, text: str, cue: Treatment = "") -> str:
        masked = self._text(text, cue)
        self._results.append(masked)
        return masked

    def is_personal(self, text: str) -> bool:
        """Whether masking would change `text`. Nothing is listed as replaced."""
        listed = len(self.replaced)
        masked = self.text(text)
        del self.replaced[listed:]
        return masked != text

    def _text(self, text: str, cue: Treatment) -> str:
        scan = self._policy.scan(text, self._inner_names)
        special = bool(self._literals or self._mentions) and self._may_hold_known(text)
        if scan is QUIET and not special and cue in ("", "plain"):
            return text
        done = self._done.get((text, cue))
        if not done and not special:
            done = self._policy.done.get((text, cue))
            done = done if done and self._still_passes(done.passed_over) and self._agrees(done) else None
        if done:
            for kind, value, stand_in in done.replaced:
                self._note(kind, value, stand_in)
        else:
            done = self._mask(text, scan, cue, special=special)
        if not done.edits:
            return text
        self._edits[text, done.text] = done.edits
        return done.text

    def _may_hold_known(self, text: str) -> bool:
        glance = escapes.glance(text)
        if self._literals and self._literals.may_be_in(glance):
            return True
        mentions = self._mentions or ()
        many = len(mentions) > _MOST_SEARCHES
        return many or any(map(glance.__contains__, mentions)) or escapes.may_hide_letters(glance)

    def _still_passes(self, passed_over: list[str]) -> bool:
        if not self._known.numbers.keys().isdisjoint(passed_over):
            return False
        self._passed_over += passed_over
        return True

    def _agrees(self, done: Done) -> bool:
        """Whether this run takes each number for the kind that another run took it for."""
        known = self._known.numbers
        return not known or all(
            known.get(numbers.identity(value), kind) == kind for kind, value, _ in done.replaced
        )

    def _mask(self, text: str, scan: Scan, cue: Treatment, *, special: bool) -> Done:
        passed, noted = len(self._passed_over), len(self._noted)
        general = not (special or self._known.numbers)  # the result owes nothing to this run
        edits = self._name_edits(text, scan, cue)
        if edits is None:
            edits = self._all_edits(text, scan, cue)
        done = Done(escapes.apply(text, edits), edits, self._noted[noted:], self._passed_over[passed:])
        if edits:
            self._done[text, cue] = done
        if general or not edits:
            self._policy.note_done(text, cue, done)
        return done

    def _name_edits(self, text: str, scan: Scan, cue: Treatment) -> list[Edit] | None:
        """The edits of a text that has only names to mask, if decoding it as JSON could not change them."""
        if scan.triggered or self._literals or self._policy.keeps_fields or cue not in ("", "plain"):
            return None
        if "\\" in text and _ODD_ESCAPE.search(text):
            return None
        flat, names = finder.flattened(text), scan.names
        if self._mentions:
            names = sorted({*names, *remembered.find(flat, self._mentions)})
        for start, end, _ in names:  # a string without a space may be an id
            if not _SPACED.match(flat, end) and flat[start - 1 : start] != " ":
                return None
        edits = []
        for start, end, kind in names:
            if (stand_in := self._stand_in(kind, value := text[start:end])) is not value:
                edits.append(Edit(start, end, stand_in))
        return edits

    def _all_edits(self, text: str, scan: Scan, cue: Treatment) -> list[Edit]:
        if (data := json_text.parse(text)) is not None:
            results, outer = len(self._results), self._inner_names
            legible = len(scan.names) < _MOST_SEARCHES and not _ODD_ESCAPE.search(text)
            self._inner_names = {text[start:end] for start, end, _ in scan.names} if legible else None
            try:
                masked = self.value(data, cue)
            finally:
                self._inner_names = outer
            del self._results[results:]  # the whole text follows
            return [] if masked is data else list(json_text.edits(text, data, masked, self._edits))
        if _MEDIA.fullmatch(text):
            return []
        edits: list[Edit] = []
        context = Context(cue, self._known.numbers, self._passed_over)
        for found in hits.find(
            text, scan, self._policy.scanner, context, lambda one: self._known_in(one, cue)
        ):
            if (stand_in := self._stand_in(found.hit.kind, found.value)) is not found.value:
                edits += found.edits(stand_in)
        return edits

    def _known_in(self, text: str, cue: Treatment) -> Iterator[Hit]:
        if self._literals and self._literals.may_be_in(text):
            yield from self._literals.find(text)
        if self._mentions and (cue != "plain" or " " in text):
            yield from remembered.find(text, self._mentions)


def _legible(text: str) -> str:
    """`text` without the escapes that could hide a word or its edges."""
    text = escapes.glance(text)
    if escapes.may_hide_letters(text):
        return "\n".join(finder.flattened(view.text) for view in escapes.layers(text))
    return finder.flattened(text) if "\\" in text else text


def _is_header(name: Any) -> bool:
    return isinstance(name, str) and len(name) < 20 and name.lower() in HEADERS
