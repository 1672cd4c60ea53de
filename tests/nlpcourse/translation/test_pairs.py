"""Sentence pairs in one file, as corpora and translators keep them."""

import json

import pytest

from autograder.disk.tables import as_csv
from autograder.errors import InputError
from nlpcourse.translation.data import ParallelText
from nlpcourse.translation.pairs import read_training

EN = ['"Run, you dog!', 'He said "no", twice.', "Go.", "The cat sleeps."]
FR = ["Cours, chien !", "Il a dit « non ».", "Va.", "Le chat dort."]
PAIRS = list(zip(EN, FR, strict=True))


def each(form):
    return "".join(form.format(n=n, a=a, b=b) + "\n" for n, (a, b) in enumerate(PAIRS))


def records(make):
    return "\n".join(json.dumps(make(a, b)) for a, b in PAIRS)


@pytest.fixture
def save(tmp_path):
    def save(content, name="pairs.txt"):
        (tmp_path / name).write_text(content, "utf-8")
        return tmp_path / name

    return save


UNIT = '<tu><tuv xml:lang="FR"><seg>{b}</seg></tuv><tuv lang="en-GB"><seg>{a}</seg></tuv></tu>'
FILES = {
    "two columns": each("{a}\t{b}"),
    "Anki": each("{a}\t{b}\tCC-BY 2.0 (France) Attribution: tatoeba.org #{n} (a)"),
    "Tatoeba": each("{n}\t{a}\t9{n}\t{b}"),
    "language codes": each("eng\tfra\t{a}\t{b}"),
    "scores and ids": each("1.0{n}\tdoc-{n}\t{a}\t{b}"),
    "headings": "Our pairs\n\nEnglish words\tFrench words\n" + each("{a}\t{b}"),
    "a spreadsheet's TSV": as_csv([("en", "fr"), *PAIRS], "\t"),
    "bars": each("{a} ||| {b}"),
    "CSV": as_csv([("id", "en", "fr", "source"), *(("1", *pair, "web") for pair in PAIRS)]),
    "target first": as_csv([("Target", "Source"), *((b, a) for a, b in PAIRS)], ";"),
    "Hugging Face": records(lambda a, b: {"id": "x", "translation": {"en": a, "fr": b}}),
    "flat JSON Lines": records(lambda a, b: {"tgt": b, "src": a, "src_lang": "en"}),
    "JSON": json.dumps(PAIRS, indent=1),
    "TMX": '<?xml version="1.0" encoding="UTF-16"?><tmx><header srclang="en"/><body>'
    + each(UNIT).replace("cat", "<bpt>&lt;b></bpt><hi>cat</hi>")
    + "</body></tmx>",
}


@pytest.mark.parametrize("name", FILES)
def test_each_layout_gives_the_same_pairs(save, name):
    assert read_training([save(FILES[name])])[0] == ParallelText(EN, FR)


def test_the_direction_can_be_given_and_a_wrong_one_is_noticed(save):
    for name, columns in [("TMX", "fr,en"), ("Tatoeba", "4,2"), ("CSV", "FR, en")]:
        assert read_training([save(FILES[name])], columns)[0] == ParallelText(FR, EN)
    with pytest.raises(InputError, match="--columns fr,en"):
        read_training([save(FILES["Hugging Face"])], None, ["Le chien dort."])
    _, facts = read_training([save(each("{a}"), "a"), save(each("{b}"))], None, ["Le chien"])
    assert "check the direction" in facts[1]


def test_what_is_left_out_is_counted_and_shifts_nothing(save):
    text, facts = read_training(
        [save("English\tAnglais\nalone\na\tb\tc\nHi\t\n" + each("{a}\t{b}"))]
    )
    assert text == ParallelText(["English", *EN], ["Anglais", *FR])
    assert "1 with an empty side" in facts[2] and "2 with other columns, from line 2" in facts[3]


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        (each("{a}"), None, "give both: --train SRC TGT"),
        (each("{n}\t{a}"), None, "1 column of sentences"),
        (each("{a}\t{b}\tUnd {b}"), None, "3 columns of sentences.*--columns"),
        (each("{a}\t{a}"), None, "learn to copy"),
        (FILES["CSV"], "en,de", "no one column 'de'"),
        (FILES["CSV"], "en", "two names or numbers"),
        (FILES["TMX"][:-4], None, "not well-formed"),
        ('<!DOCTYPE tmx [<!ENTITY a "b">]><tmx/>', None, "entities"),
        ('{"en": "a", "fr": "b"}\n{"en', None, "line 2: this is not JSON"),
        ("\n", None, "empty"),
    ],
    ids=range(10),
)
def test_what_is_ambiguous_is_refused(save, content, columns, message):
    with pytest.raises(InputError, match=message):
        read_training([save(content)], columns)


def test_the_same_text_twice_is_refused_but_a_few_corrections_are_not(save):
    first = save(each("{a}"), "first")
    for second in (first, save(each("{a} "))):
        with pytest.raises(InputError, match="learn to copy"):
            read_training([first, second])
    _, facts = read_training([first, save(each("{a}").replace("Go", "Come"))])
    assert facts[-1] == "3 with both sides the same"
