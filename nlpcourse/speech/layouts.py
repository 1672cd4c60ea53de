"""Where the word and the voice are in a recording's path."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from autograder.errors import InputError
from nlpcourse.support.text_files import listed

DIGIT_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_DIGITS = {name: str(digit) for digit, name in enumerate(DIGIT_NAMES)}
_PLACE = re.compile(r"(folder|name)(?::(-?[1-9][0-9]?))?")
_NOT_A_WORD = re.compile(
    r"train(ing)?|test(ing)?|dev|val(id(ation)?)?|(speaker|spk|voice|actor|session|[sp])[ _-]?\d+"
)


def plain_word(text: str) -> str:
    """macOS stores Hangul and accents in file names in a decomposed form."""
    return unicodedata.normalize("NFKC", text).casefold()


def labelled(
    folder: Path, paths: list[Path], word_from: str | None, text: str
) -> tuple[dict[Path, tuple[str, str]], str]:
    """Each file's word and voice, and where the words were found."""
    found = _PLACE.fullmatch(word_from or _likely_place(folder, paths, text))
    if not found or (found[1] == "folder" and "-" in found[0]):
        raise InputError(
            "--word-from must be `folder`, `name`, `name:2` for the second part of a_b_c.wav, "
            "`name:-1` for its last, or `folder:2` for the folder above the file's own."
        )
    kind, number = found[1], int(found[2] or 1)
    several, labels = len({path.parent for path in paths}) > 1, {}
    for path in paths:
        parts = _parts(path)
        voice = parts[1] if len(parts) > 2 else ""
        if kind == "name":
            word = parts[number - (number > 0)] if abs(number) <= len(parts) else ""
            voice = voice if number == 1 else ""
            voice = voice or (plain_word(path.parent.name) if several else "")
        elif path.parent == folder and several and not word_from:
            word = parts[0]
        else:
            above = (folder.resolve() / path.relative_to(folder)).parents
            word = plain_word(above[number - 1].name) if number <= len(above) else ""
            voice = voice if number == 1 else plain_word(path.parent.name)
        if len(word.split()) != 1:
            raise InputError(
                f"{path} must be labelled with one word, as in seven_1.wav. If the word is "
                "elsewhere in its path, say where with --word-from."
            )
        labels[path] = word.strip(), voice
    if kind == "name":
        return labels, f"part {number} of the file's name"
    return labels, "the file's folder" if number == 1 else f"the folder {number} above the file"


def _parts(path: Path) -> list[str]:
    return plain_word(path.stem).split("_")


def _likely_place(folder: Path, paths: list[Path], text: str) -> str:
    named = [(plain_word(path.parent.name), _parts(path)) for path in paths]
    if named and all(parts[1:2] == ["nohash"] for _, parts in named):
        return "folder"  # Speech Commands: yes/SPEAKER_nohash_0.wav
    # A folder that only wraps all the files, as unzipping leaves, names no word.
    if len({path.parent for path in paths}) < 2:
        return "name"
    firsts = defaultdict(set)
    for name, parts in named:
        firsts[name].add(parts[0])
    folders, names = set(firsts), set().union(*firsts.values())
    if all(each == {name} for name, each in firsts.items()):
        return "folder"  # yes/yes_1.wav: the two agree
    # yes/1.wav and yes/take_1.wav are counted, and not named.
    is_counted = all(len(parts) == 1 and parts[0].isdecimal() for _, parts in named)
    if len(names) > 1 and not is_counted and all(map(_NOT_A_WORD.fullmatch, folders)):
        return "folder" if _can_say(text, folders) else "name"
    are_numbered = all(map(str.isdecimal, folders)) and not any(_are_digits({f}) for f in folders)
    if are_numbered and len(names) > 1 and _are_digits(names) and not is_counted:
        return "name"  # 41/4_0.wav
    is_voice = all(len(parts) > 2 and parts[1] == name for name, parts in named)
    if is_voice and _are_digits(names) != _are_digits(folders):
        return "name" if _are_digits(names) else "folder"  # AudioMNIST: 41/4_41_0.wav
    # alice/yes_1.wav and yes/alice_1.wav are alike, so only what is to be said tells them apart.
    in_folders, in_names = _can_say(text, folders), _can_say(text, names)
    if is_voice and in_folders == in_names:
        raise InputError(
            f"In {folder} the words could be the folders, {listed(sorted(folders), 4)}, or begin "
            f"the files' names, {listed(sorted(names), 4)}. Give --word-from folder or "
            "--word-from name."
        )
    return "name" if in_names and not in_folders and not is_counted else "folder"


def _are_digits(words: set[str]) -> bool:
    return words <= {*_DIGITS, *_DIGITS.values()}


def _can_say(text: str, words: set[str]) -> bool:
    known = {_DIGITS.get(word, word) for word in words}
    pieces = [_DIGITS.get(piece, piece) for piece in plain_word(text).split()]
    return bool(pieces) and all(p in known or (p.isdecimal() and set(p) <= known) for p in pieces)
