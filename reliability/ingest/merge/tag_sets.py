"""Puts answers that are sets of tags on one scale."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from reliability.core import limits
from reliability.core.cells import INVALID, MISSING, Cells
from reliability.core.errors import ReliabilityError, listing, option_name, plural, quote
from reliability.core.names import natural, tidy, unknown
from reliability.core.notes import Note, NoteKind
from reliability.core.scale import Scale
from reliability.core.tags import TICKED, TagScale
from reliability.ingest.labels.scales import declared_labels, not_on_scale
from reliability.ingest.labels.typos import likely_typos
from reliability.ingest.merge.normalize import Account, Part, Respelling, normalize
from reliability.ingest.merge.set_checks import (
    BLANK_SETS,
    blank_notes,
    holds_lists,
    order_notes,
    require_no_rankings,
    set_hints,
)
from reliability.ingest.options import ReadOptions, assignments
from reliability.ingest.sets import SEPARATORS, parse_list, set_label, tags_in
from reliability.ingest.vocabulary import GAPS, PASSES, Key, Unusable, key_text, label_key

READ_AS_SETS = NoteKind("read_as_sets", "Each answer was read as a set of tags.")
UNKNOWN_TAGS = NoteKind(
    "unknown_tags",
    "A judge used tags that nobody else did.",
    doubt="a judge's answers with unknown tags are invalid",
)
TAG_ANSWERED = NoteKind("tag_answered", "Sets were read as yes or no for one tag.")
ODD_TAGS = NoteKind(
    "odd_tags", "Some rare tags resemble common ones.", doubt="some tags look like slips"
)

_EXAMPLES = 5
_FOR_ONE_LABEL = ("threshold", "verdict_key", "verdict_pattern")


def normalize_answers(
    parts: Sequence[Part], options: ReadOptions, *, refuse_typos: bool
) -> tuple[Scale, list[Cells], Account]:
    """As `normalize`, but answers are sets if the options say so, or if they come as lists."""
    require_no_rankings(parts, options)
    unasked = options.multi_label is None and options.level in (None, "nominal")
    if options.reads_sets or (unasked and options.positive is None and holds_lists(parts)):
        return _Sets(parts, options).normalized()
    if options.multi_label is False and holds_lists(parts):
        parts = [_joined(part) for part in parts]
    scale, cells, account = normalize(parts, options, refuse_typos=refuse_typos)
    if options.multi_label is None:
        account.notes += set_hints(scale)
    return scale, cells, account


def _joined(part: Part) -> Part:
    """Each list as one ordinary label."""
    spellings = [
        spelling if (tags := parse_list(spelling)) is None else set_label(sorted(tags))
        for spelling in part.raw.spellings
    ]
    return Part.of(part.adapter, replace(part.raw, spellings=spellings))


@dataclass(frozen=True, eq=False)
class _Sets:
    """The answers of all the parts, as sets. Tags are told apart as labels are."""

    parts: Sequence[Part]
    options: ReadOptions

    def normalized(self) -> tuple[Scale, list[Cells], Account]:
        for settings in (self.options, *(part.adapter.options for part in self.parts)):
            for keyword in _FOR_ONE_LABEL:
                if getattr(settings, keyword) is not None:
                    raise ReliabilityError(
                        f"{option_name(keyword)} finds one label in an answer, but these are sets "
                        "of tags. Give each of the judge's answers as a list, or as a|b."
                    )
        account = Account(notes=[*order_notes(self.parts, self._written, self.options)])
        position = {key: i for i, key in enumerate(self._tags)}
        coded = [
            self._coded(part, answers, position, account)
            for part, answers in zip(self.parts, self._answers, strict=True)
        ]
        sets = sorted({tags for codes in coded for tags in codes if isinstance(tags, tuple)})
        if not sets and not any(map(self._is_ticks, self.parts)):
            raise ReliabilityError(
                f"{self.parts[0].raw.source}: there is no label to analyse; every answer is "
                "missing or invalid."
            )
        account.notes += [*self._notes(account), *blank_notes(self.parts, () in sets)]
        scale, code = self._scale(sets) if self.options.tag is None else self._one_tag(sets)
        if isinstance(scale, TagScale):
            account.notes.append(scale.whole_sets_note())
        tables = [np.array([code.get(answer, answer) for answer in codes], int) for codes in coded]
        cells = [p.raw.cells.recoded(table) for p, table in zip(self.parts, tables, strict=True)]
        return scale, cells, account

    @cached_property
    def _separator(self) -> str:
        """The one given; or else, if sets were asked for, the first of the usual ones in use."""
        if self.options.separator or not self.options.reads_sets:
            return self.options.separator or SEPARATORS[0]
        people = [part for part in self.parts if part.adapter.role != "judge"]
        for parts in (people, self.parts):
            texts = (part.raw.spellings[i] for part in parts for i in part.keys)
            text = "".join(t for t in texts if isinstance(t, str) and parse_list(t) is None)
            if found := next((each for each in SEPARATORS if each in text), None):
                return found
        return SEPARATORS[0]

    @cached_property
    def _mapping(self) -> dict[Key, str]:
        pairs = assignments("map", self.options.map, "SPELLING=LABEL")
        return {label_key(spelling): label for spelling, label in pairs}

    @cached_property
    def _declared(self) -> dict[Key, str]:
        """A saved scale lists sets, or yes and no, where a user lists tags."""
        labels = list(declared_labels(self.options).values())
        if self.options.tag is not None and labels == list(TICKED.labels):
            return {}
        return {label_key(tag): tag for label in labels for tag in tags_in(label, SEPARATORS[0])}

    @cached_property
    def _written(self) -> list[dict[int, list[str]]]:
        """The tags of each spelling in use, unless it is no answer or is known to be invalid."""
        return [
            {
                i: self._split(part.raw.spellings[i], key, ruling=part.raw.rulings)
                for i, key in part.keys.items()
                if not (self._is_gap(key) or isinstance(part.raw.spellings[i], Unusable))
            }
            if not self._is_ticks(part)
            else {}
            for part in self.parts
        ]

    @cached_property
    def _answers(self) -> list[dict[int, frozenset[Key]]]:
        key = cache(label_key)
        return [
            {i: frozenset(map(key, tags)) for i, tags in written.items()}
            for written in self._written
        ]

    def _split(self, spelling: Any, key: Key, *, ruling: bool) -> list[str]:
        """`map` applies to a whole answer, or else to each tag. Rulings are in our own spelling."""
        if ruling:
            return tags_in(spelling, SEPARATORS[0])
        if key in self._mapping:
            return tags_in(self._mapping[key], self._separator)
        tags = tags_in(spelling, self._separator)
        if not self._mapping:
            return tags
        meant = (self._mapping.get(label_key(tag)) for tag in tags)
        return [
            each
            for tag, target in zip(tags, meant, strict=True)
            for each in ([tag] if target is None else tags_in(target, self._separator))
        ]

    def _is_gap(self, key: Key) -> bool:
        if key in self._mapping:
            return self._mapping[key] == ""
        return key == "" or (key in GAPS and key not in self._declared)

    def _is_ticks(self, part: Part) -> bool:
        """Whether a source answers for the chosen tag alone, as a filled sheet does."""
        if self.options.tag is None or label_key(self.options.tag) in PASSES:
            return False
        keys = [key for key in part.keys.values() if not self._is_gap(key)]
        return bool(keys) and all(key in PASSES for key in keys)

    @cached_property
    def _usage(self) -> dict[Key, Counter[str]]:
        """How often each tag is spelled in each way. Judges count only if nobody else answered."""
        for judges in (False, True):
            spelled: Counter[str] = Counter()
            for part, written in zip(self.parts, self._written, strict=True):
                if (part.adapter.role == "judge") == judges:
                    uses = part.raw.uses.tolist()
                    for i, tags in written.items():
                        for tag in tags:
                            spelled[tag] += uses[i]
            if spelled:
                break
        usage: dict[Key, Counter[str]] = defaultdict(Counter)
        for tag, count in spelled.items():
            usage[label_key(tag)][tidy(tag)] += count
        return usage

    @cached_property
    def _tags(self) -> dict[Key, str]:
        usual = {key: max(sorted(uses), key=uses.__getitem__) for key, uses in self._usage.items()}
        tags = self._declared or dict(sorted(usual.items(), key=lambda tag: natural(tag[1])))
        if len(tags) > limits.CATEGORIES:
            raise ReliabilityError(
                f"{self.parts[0].raw.source} has {len(tags):,} different tags "
                f"({listing(map(quote, tags.values()), 3)}), and the limit is "
                f"{limits.CATEGORIES:,}. Check {option_name('separator')}, and that no column of "
                "free text was taken for labels."
            )
        return tags

    def _coded(
        self,
        part: Part,
        answers: Mapping[int, frozenset[Key]],
        position: Mapping[Key, int],
        account: Account,
    ) -> list[tuple[int, ...] | int]:
        """For each spelling its tags' positions, or else its final code."""
        raw, ticks = part.raw, self._is_ticks(part)
        codes: list[tuple[int, ...] | int] = [MISSING] * len(raw.spellings)
        for i, key in part.keys.items():
            if self._is_gap(key):
                if key != "":
                    account.mapped[Respelling(str(raw.spellings[i]), None)] += int(raw.uses[i])
            elif ticks:
                codes[i] = int(PASSES[key])
            elif i in answers and answers[i] <= position.keys():
                codes[i] = tuple(sorted(position[tag] for tag in answers[i]))
            elif i not in answers or part.adapter.role == "judge":
                codes[i] = INVALID
            else:
                stray = min(map(key_text, answers[i] - position.keys()))
                raise ReliabilityError(
                    f"{raw.first_use(i)}: the tag {not_on_scale(stray, self._tags.values())} "
                    f"Correct the cell, or add the tag to {option_name('labels')} or "
                    f"{option_name('map')}."
                )
        invalid = sorted((i for i in part.keys if codes[i] == INVALID), key=lambda i: -raw.uses[i])
        for i in invalid[:_EXAMPLES]:
            answer = quote(raw.spellings[i], 80)[1:-1]
            account.invalid.append(
                {"answer": answer, "count": int(raw.uses[i]), "first": raw.first_use(i)}
            )
        if strange := [i for i in invalid if i in answers]:
            account.notes.append(
                Note(
                    UNKNOWN_TAGS,
                    f"{plural(int(raw.uses[strange].sum()), 'answer')} of a judge counted as "
                    f"invalid, for a tag that is not among {listing(self._tags.values(), 5)} "
                    f"({raw.first_use(strange[0])}). If it is a real tag, list them all with "
                    f"{option_name('labels')}.",
                )
            )
        return codes

    def _scale(self, sets: Sequence[tuple[int, ...]]) -> tuple[Scale, dict[Any, int]]:
        tags = tuple(self._tags.values())
        members = {set_label([tags[i] for i in each]): each for each in sets}
        scale = TagScale(
            labels=tuple(members),
            level=self.options.level or "nominal",
            positive=None if self.options.positive is None else 0,
            declared=bool(self._declared),
            tags=tags,
            members=members,
        )
        return scale, {each: code for code, each in enumerate(sets)}

    def _one_tag(self, sets: Sequence[tuple[int, ...]]) -> tuple[Scale, dict[Any, int]]:
        keys, wanted = list(self._tags), label_key(self.options.tag)
        if sets and wanted not in keys:
            known, source = list(self._tags.values()), self.parts[0].raw.source
            raise unknown("tag", str(self.options.tag), known, "tag", source)
        passing = label_key("yes" if self.options.positive is None else self.options.positive)
        if passing not in PASSES:
            raise ReliabilityError(
                f"{option_name('positive')}: {not_on_scale(self.options.positive, TICKED.labels)}"
            )
        scale = replace(TICKED, positive=int(PASSES[passing]))
        return scale, {each: int(keys.index(wanted) in each) for each in sets}

    def _notes(self, account: Account) -> Iterator[Note]:
        separator = f'"{self._separator}"'
        text = f"Read each answer as a set of tags: a list, or text split at {separator}."
        if self.options.tag is not None:
            text += f" It counts as yes if it has {quote(self.options.tag)}, and otherwise as no."
        yield Note(READ_AS_SETS, text)
        for part in filter(self._is_ticks, self.parts):
            yield Note(TAG_ANSWERED, f"{part.raw.source}: read as yes or no for that tag.")
        gaps = {c.text: n for c, n in account.mapped.items() if label_key(c.text) in GAPS}
        if gaps := {text: n for text, n in gaps.items() if label_key(text) not in self._mapping}:
            yield Note(
                BLANK_SETS,
                f"{plural(sum(gaps.values()), 'answer')} spelled {listing(map(quote, gaps))} "
                "counted as missing. If that means that no tag applies, add "
                f"{option_name('map', f'{next(iter(gaps))}=[]')}.",
            )
        uses = {key: spellings.total() for key, spellings in self._usage.items()}
        if not self._declared and (odd := likely_typos(uses)):
            yield Note(
                ODD_TAGS,
                f"These count as tags of their own, but look like slips: "
                f"{listing((quote(self._tags[key]) for key in odd), 5)}. Correct them or use "
                f"{option_name('map')}, or list the real tags with {option_name('labels')}.",
            )
