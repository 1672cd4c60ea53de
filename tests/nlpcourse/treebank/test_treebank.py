import gzip
import os
import subprocess
import sys
from dataclasses import replace

import conllu
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from udtools import udeval

from autograder.errors import InputError
from nlpcourse.settings import ROOT as PROJECT
from nlpcourse.support import text_files
from nlpcourse.support.text_files import read_lines
from nlpcourse.treebank import (
    NONE,
    ROOT,
    Sentence,
    format_treebank,
    read_conllu_lines,
    read_treebank,
    write_treebank,
)

SAMPLE = """\
# newdoc id = sample
# sent_id = a
# text = Mina can't swim, Tom can
1|Mina|Mina|PROPN|NNP|Number=Sing|4|nsubj|4:nsubj|_
2-3|can't|_|_|_|_|_|_|_|_
2|ca|can|AUX|MD|_|4|aux|4:aux|_
3|n't|not|PART|RB|_|4|advmod|4:advmod|_
4|swim|swim|VERB|VB|_|0|root|0:root|SpaceAfter=No
5|,|,|PUNCT|,|_|7|punct|7.1:punct|_
6|Tom|Tom|PROPN|NNP|_|7|nsubj|7.1:nsubj|_
7|can|can|AUX|MD|_|4|conj|7.1:aux|_
7.1|swim|swim|VERB|VB|_|_|_|4:conj|_

# sent_id = crossing arcs and odd words
1|#|_|SYM|_|_|3|dep|_|_
2|_|_|SYM|_|_|4|dep|_|_
3|10 000|_|NUM|_|_|0|root|_|_
4|हिन्दी\u2028말\x85x|_|_|_|_|3|nmod:poss|_|_

""".replace("|", "\t")


def row(word_id, head, form="w"):
    return f"{word_id}\t{form}\t_\tX\t_\t_\t{head}\tdep\t_\t_\n"


def official_las(gold_path, system_path):
    gold, system = (udeval.load_conllu_file(str(path)) for path in (gold_path, system_path))
    return udeval.evaluate(gold, system)["LAS"].f1


@pytest.fixture
def save(tmp_path):
    def save(content, name="in.conllu"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def test_words_are_counted_from_one():
    sentence = Sentence.from_text("I/PRON ate/VERB fish/NOUN", [2, 0, 2], "nsubj root obj")
    assert len(sentence) == 3
    assert [sentence.word(i) for i in (NONE, ROOT, 1, 3)] == ["<none>", "<root>", "I", "fish"]
    assert [sentence.tag(i) for i in (NONE, ROOT, 2)] == ["<none>", "<root>", "VERB"]
    assert sentence.labels == ["nsubj", "root", "obj"]


def test_from_text_needs_only_words():
    assert Sentence.from_text("and/or / //SYM") == Sentence(["and/or", "/", "/"], ["_", "_", "SYM"])


def test_a_head_for_root_is_refused():
    with pytest.raises(InputError, match="2 words needs 2 heads"):
        Sentence.from_text("I ate", heads=[-1, 2, 0])


def test_reading_agrees_with_the_conllu_library(save):
    references = conllu.parse(SAMPLE)
    for sentence, reference in zip(read_treebank(save(SAMPLE)), references, strict=True):
        words = [token for token in reference if isinstance(token["id"], int)]
        assert sentence.words == [token["form"] for token in words]
        assert sentence.tags == [token["upos"] for token in words]
        assert sentence.heads == [token["head"] for token in words]
        assert sentence.labels == [token["deprel"] for token in words]


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(SAMPLE, id="as is"),
        pytest.param(SAMPLE.encode("utf-8-sig"), id="BOM"),
        pytest.param(SAMPLE.encode("utf-16"), id="UTF-16"),
        pytest.param(("\ufeff" + SAMPLE).encode("utf-16-be"), id="UTF-16 big-endian"),
        pytest.param(SAMPLE.replace("\n", "\r\n"), id="CRLF"),
        pytest.param(SAMPLE.replace("\n", "\r"), id="CR"),
        pytest.param(gzip.compress(SAMPLE.encode()), id="gzip"),
        pytest.param(SAMPLE.rstrip("\n"), id="no final blank line"),
        pytest.param("\n\n" + SAMPLE.replace("\n\n", "\n\n \t\n\n"), id="extra blank lines"),
        pytest.param(SAMPLE.replace("sample\n", "sample\n\n"), id="comment on its own"),
        pytest.param(SAMPLE.replace("\n\n#", "\n\n\ufeff#"), id="two files joined"),
    ],
)
def test_everything_survives_into_the_output(save, tmp_path, content):
    write_treebank(read_treebank(save(content)), tmp_path / "out.conllu")
    assert (tmp_path / "out.conllu").read_bytes() == SAMPLE.encode()


def test_stray_comments_move_to_where_the_scorer_accepts_them(save):
    sentences = read_treebank(save(row(1, 0) + "# inside\n" + row(2, 1) + "\n# last\n"))
    assert format_treebank(sentences) == "# inside\n# last\n" + row(1, 0) + row(2, 1) + "\n"


def test_a_parse_replaces_three_columns_and_the_scorer_accepts_it(save, tmp_path):
    gold = save(SAMPLE)
    parsed = [
        replace(s, tags=["X"] * len(s), heads=list(range(len(s))), labels=["dep"] * len(s))
        for s in read_treebank(gold)
    ]
    out = tmp_path / "new folder" / "out.conllu"
    write_treebank(parsed, out)
    assert read_treebank(out) == parsed
    for before, after in zip(read_lines(gold), read_lines(out), strict=True):
        pairs = zip(before.split("\t"), after.split("\t"), strict=True)
        assert {column for column, (a, b) in enumerate(pairs) if a != b} <= {3, 6, 7}
    assert official_las(gold, out) == 0


def test_a_made_sentence_gets_an_id_and_text(save):
    text = format_treebank([Sentence.from_text("I ate", [2, 0])] * 2)
    assert conllu.parse(text)[1].metadata == {"sent_id": "2", "text": "I ate"}
    assert official_las(save(text), save(text)) == 1


def test_changed_words_do_not_inherit_the_old_lines(save):
    sentence = replace(read_treebank(save(row(1, 0, "old")))[0], words=["new"])
    assert read_treebank(save(format_treebank([sentence]))) == [sentence]


def test_heads_are_optional_unless_needed(save):
    path = save(row(1, 0) + "\n" + row(1, "_"))
    assert read_treebank(path)[1] == Sentence(["w"], ["X"], [], [])
    with pytest.raises(InputError, match="line 3: this sentence has no heads"):
        read_treebank(path, need_heads=True)


@pytest.mark.parametrize(
    ("rows", "line", "cause"),
    [
        ("1\tw\t_\n", 1, "expected 10 columns separated by tabs, but found 3"),
        (row(1, 0).replace("\t", " "), 1, "spaces where CoNLL-U needs tabs"),
        (row(1, 0).replace("\n", "\t\n"), 1, "ends in a tab"),
        (row(1, 0, form=""), 1, "FORM column is empty"),
        (row(1, 0, form=" "), 1, "only spaces"),
        (row(1, 0, form="a\rb"), 1, "carriage return"),
        (row("one", 0), 1, "bad id 'one'"),
        (row(1, 0) + row(3, 1), 2, "id 3 is out of order"),
        (row(1, 0) + row("2.1", "_"), 2, "id 2.1 is out of order"),
        (row(1, 0) + row(1, 0), 2, "blank line missing"),
        (row("0.1", "_"), 1, "only empty nodes"),
        (row(1, "x"), 1, "bad head 'x'"),
        (row(1, -1), 1, "bad head '-1'"),
        (row(1, 0) + row(2, 3), 2, "head 3 is out of range"),
        (row(1, 2) + "\n" + row(2, 0), 1, "ends after line 4; is it cut short?"),
        ("This is a line of plain prose, in ten words or more.", 1, "found 1 in 'This is"),
        (row(1, 0) + row(2, "_"), 2, "no head, though others"),
        (row("2-3", "_") + row(1, 0), 1, "bad multiword range 2-3"),
        (row("1-1", "_") + row(1, 0), 1, "bad multiword range 1-1"),
        (row("1-2", "_") + row(1, 0), 1, "it ends at word 2"),
        (row("1-2", "_") + row(1, 0) + row("2-3", "_"), 3, "overlap"),
        (row(1, 0) + row(2, 3) + row(3, 2), 2, "cycle, 2 -> 3 -> 2"),
        (row(1, 1), 1, "cycle"),
        (row(1, 0) + row(2, 0), 2, "several roots"),
        (row(1, 0, "café").encode("latin-1"), 1, "byte 0xe9 is not valid UTF-8"),
        (row(1, 0).encode("utf-16-le"), 1, "NUL byte"),
    ],
)
def test_a_broken_row_gets_its_file_line_and_cause(save, rows, line, cause):
    before = f"# fine\n{row(1, 0)}\n".encode()
    path = save(before + (rows if isinstance(rows, bytes) else rows.encode()))
    with pytest.raises(InputError) as raised:
        read_treebank(path)
    assert str(raised.value).startswith(f"{path}, line {line + 3}: ")
    assert cause in str(raised.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "no sentences"), ("# a\n\n", "no sentences"), (gzip.compress(b"abc")[:-5], "damaged")],
    ids=["empty", "only comments", "cut-off gzip"],
)
def test_a_useless_file_is_explained(save, content, cause):
    with pytest.raises(InputError, match=cause):
        read_treebank(save(content))


def test_a_missing_file_and_a_folder_are_explained(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*absent"):
        read_treebank(tmp_path / "absent")
    with pytest.raises(InputError, match="is a folder"):
        read_treebank(tmp_path)
    with pytest.raises(InputError, match="is a folder"):
        write_treebank([Sentence.from_text("a")], tmp_path)


def test_file_size_is_limited_also_after_gunzip(save, monkeypatch):
    monkeypatch.setattr(text_files, "MAX_FILE_BYTES", 1000)
    assert len(read_lines(save("\n" * 1000))) == 1000
    with pytest.raises(InputError, match="larger than the limit"):
        read_treebank(save("\n" * 1001))
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_treebank(save(gzip.compress(b"\n" * 1001)))


def test_sentence_length_is_limited(save):
    rows = [row(i, i - 1) for i in range(1, 1002)]
    assert len(read_treebank(save("".join(rows[:1000])))[0]) == 1000
    with pytest.raises(InputError, match=r"line 1001: .* at most 1,000 words"):
        read_treebank(save("".join(rows)))


def test_only_line_feeds_end_lines(save):
    assert read_lines(save("a\u2028b\tc\rd\r\n\r\ne\x0c\n")) == ["a\u2028b\tc\rd", "", "e\x0c"]


@pytest.mark.parametrize(
    ("sentence", "cause"),
    [
        (Sentence.from_text("a b", [0, 0]), "several roots"),
        (Sentence.from_text("a b", [0, NONE]), "out of range"),
        (Sentence(["a\tb"], ["X"]), "tab"),
        (Sentence([], []), "no words"),
    ],
)
def test_what_the_scorer_would_refuse_is_not_written(save, sentence, cause):
    path = save(SAMPLE)
    with pytest.raises(InputError, match=f"Sentence 2 .*{cause}"):
        write_treebank([Sentence.from_text("fine"), sentence], path)
    assert path.read_bytes() == SAMPLE.encode()


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(save, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    path = save(SAMPLE)
    monkeypatch.setattr(os, "replace", fail)
    with pytest.raises(InputError, match="No space left"):
        write_treebank([Sentence.from_text("new")], path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == SAMPLE.encode()


def test_a_gz_name_is_written_gzipped(save, tmp_path):
    write_treebank(read_treebank(save(SAMPLE)), tmp_path / "out.gz")
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()) == SAMPLE.encode()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text(st.characters(exclude_characters="\t\r\n")).filter(str.strip), min_size=1))
def test_any_words_round_trip(words):
    sentence = Sentence(words, ["X"] * len(words), list(range(len(words))), ["dep"] * len(words))
    assert read_conllu_lines(format_treebank([sentence]).split("\n"), "made") == [sentence]


def test_readers_and_starter_grammar_import_nothing_heavy():
    code = (
        "import sys, nlpcourse.plain_text, nlpcourse.starter;"
        "print({'torch', 'pandas', 'nltk', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=PROJECT).strip() == b"set()"
