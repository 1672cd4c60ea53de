import gzip
from dataclasses import replace

import conllu
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from udtools import udeval

from autograder.errors import InputError
from nlpcourse.treebank import format_treebank, write_treebank
from nlpcourse.treebank.tokeniser import read_sentences, tokenize

ROWS = "1\tI\t_\tPRON\t_\t_\t2\tnsubj\t_\t_\n2\tate\t_\tVERB\t_\t_\t0\troot\t_\t_\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="input.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_sentences(path)

    return read


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I can't, won't and shouldn't've.", "I ca n't , wo n't and should n't 've ."),
        ("She’s Tom’s friend, isn’t she?", "She ’s Tom ’s friend , is n’t she ?"),
        ("I DON'T; I cannot", "I DO N'T ; I can not"),
        ("I do n't see Tom 's dog .", "I do n't see Tom 's dog ."),
        ("'Stop,' said O'Brien... why?!", "' Stop , ' said O'Brien ... why ?!"),
        ("the dogs' well-known e-mail", "the dogs ' well - known e-mail"),
        ("Dr. J. Lee of AT&T left the U.S. today.", "Dr. J. Lee of AT&T left the U.S. today ."),
        ("$1,200.50 (5%) at 10:30, 2024-01-02.", "$ 1,200.50 ( 5 % ) at 10:30 , 2024-01-02 ."),
        ("(See https://example.org/a_(b)?c=1.)", "( See https://example.org/a_(b)?c=1 . )"),
        ("Ask a.b+c@mail.example.org.", "Ask a.b+c@mail.example.org ."),
        ("हिन्दी भाषा। مَرْحَبًا، 한국어를.", "हिन्दी भाषा । مَرْحَبًا ، 한국어를 ."),
        ("cafe\u0301's می\u200cخواهم", "cafe\u0301 's می\u200cخواهم"),
        ("ok👩\u200d🔬🇫🇷❤️", "ok 👩\u200d🔬 🇫🇷 ❤️"),
    ],
)
def test_words(text, words):
    assert tokenize(text).words == words.split(" ")


def test_text_and_spacing_reach_the_output():
    [written] = conllu.parse(format_treebank([tokenize(" It's  late. ")]))
    assert written.metadata["text"] == "It's  late."
    touching = {"SpaceAfter": "No"}
    assert [token["misc"] for token in written] == [touching, None, touching, None]


@settings(derandomize=True, deadline=None, max_examples=200)
@given((st.text() | st.text("ant's’.@-1 \u0301\u200d\u2028\t")).filter(str.strip))
def test_no_character_is_lost_or_changed(text):
    sentence = tokenize(text)
    assert "".join(sentence.words) == "".join(text.split())
    assert " ".join(sentence.words).split() == sentence.words
    assert len(format_treebank([sentence]).splitlines()) == len(sentence) + 2


@pytest.mark.parametrize(
    "line",
    ["1 cat sat", "1\tA numbered line", "# not a comment", "2 Fill in _ and _ now , if you can"],
)
def test_prose_that_looks_a_little_like_conllu(read, line):
    assert [sentence.text for sentence in read(f"{line}\nI ate.\n")] == [line, "I ate."]


@pytest.mark.parametrize("encode", [str.encode, lambda text: gzip.compress(text.encode("utf-16"))])
def test_one_sentence_a_line(read, encode):
    sentences = read(encode("I ate.\r\n\r\n \r\nYou\u2028slept"))
    assert [sentence.words for sentence in sentences] == [["I", "ate", "."], ["You", "slept"]]
    written = conllu.parse(format_treebank(sentences))
    assert [each.metadata["sent_id"] for each in written] == ["1", "4"]


def test_conllu_is_recognised_whatever_its_name(read):
    assert [sentence.heads for sentence in read(ROWS)] == [[2, 0]]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (ROWS.replace("\t", "  "), "input.txt"),
        (ROWS.replace("\t", ","), "input.txt"),
        (ROWS.replace("\t_\t_\n", "\n"), "input.txt"),
        ("A title\n" + ROWS, "input.txt"),
        ("# sent_id = 1\n1\tI\n", "input.txt"),
        ("1\tI\n", "input.conllu"),
    ],
)
def test_broken_conllu_is_not_taken_for_prose(read, content, name):
    with pytest.raises(InputError, match=r"line \d: expected 10 columns"):
        read(content, name)


def test_empty_input_is_explained(read):
    with pytest.raises(InputError, match=r"input\.txt is empty"):
        read(" \n\n")
    with pytest.raises(InputError, match="sentence is empty"):
        tokenize(" ")


def test_a_whole_book_on_one_line_is_explained(read):
    with pytest.raises(InputError, match=r"line 2: .* at most 1,000 words"):
        read("Fine.\n" + "word " * 1001)


def test_the_scorer_accepts_parsed_prose(read, tmp_path):
    parsed = [replace(s, heads=list(range(len(s)))) for s in read("# 1 isn't _.\n한국어\tcafé!")]
    write_treebank(parsed, tmp_path / "out.conllu")
    loaded = udeval.load_conllu_file(str(tmp_path / "out.conllu"))
    assert (len(loaded.sentences), len(loaded.words)) == (2, 9)
