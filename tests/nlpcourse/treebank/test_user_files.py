"""The other CoNLL layouts, and what `parse` leaves out of a treebank."""

import pytest

from autograder.errors import InputError
from nlpcourse.treebank import Sentence, format_treebank
from nlpcourse.treebank.user_files import read_input, read_training
from nlpcourse.treebank.valid_output import as_valid_conllu

DOGS = Sentence.from_text("Dogs/NOUN sleep/VERB", [2, 0], "nsubj root")
CONLLU = "{i} {w} _ {t} _ _ {h} {d} _ _"


def rows(form=CONLLU, words=DOGS.words, heads=DOGS.heads):
    cells = enumerate(zip(words, DOGS.tags, heads, DOGS.labels, strict=True), 1)
    text = "".join(form.format(i=i, w=w, t=t, h=h, d=d) + "\n" for i, (w, t, h, d) in cells)
    return text.replace(" ", "\t") + "\n"


@pytest.fixture
def save(tmp_path):
    def save(content):
        (tmp_path / "file").write_text(content, "utf-8")
        return tmp_path / "file"

    return save


PLUS = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC MY:NE\n"
LAYOUTS = {
    "CoNLL-U Plus, without 'MY:NE'": PLUS + rows(CONLLU + " O"),
    "CoNLL-U Plus:": "# global.columns = FORM HEAD DEPREL UPOS\n" + rows("{w} {h} {d} {t}"),
    "CoNLL-X, without": rows("{i} {w} _ {t} _ _ {h} {d} {h} {d}"),
    "CoNLL-X:": rows("{i} {w} _ {t} _ _ {h} {d}"),
    "CoNLL-2009": rows("{i} {w} _ _ {t} X _ _ {h} 0 {d} x _ _ A0"),
    "CoreNLP": rows("{i} {w} _ {t} O {h} {d}"),
    "Malt-TAB": rows("{w} {t} {h} {d}"),
}


@pytest.mark.parametrize("kind", LAYOUTS)
def test_each_layout_gives_the_same_tree_and_is_named(save, kind):
    sentences, facts = read_input(path := save(LAYOUTS[kind] * 2))
    assert sentences == read_training(path)[0] == [DOGS] * 2 and facts[0].startswith(kind)
    expected = "".join(f"# sent_id = {n}\n# text = Dogs sleep\n{rows()}" for n in (1, 2))
    assert format_treebank(as_valid_conllu(sentences)) == expected


def test_unknown_columns_are_refused_until_they_are_named(save):
    path = save(rows(CONLLU + " O"))
    with pytest.raises(InputError, match=r"found 11 .* --train-columns"):
        read_training(path)
    assert read_training(path, "id,form,_,upos,_,_,head,deprel,_,_,ne")[0] == [DOGS]
    with pytest.raises(InputError, match=r"line 1: expected 2 columns \(ID FORM\)"):
        read_training(path, "ID FORM")


@pytest.mark.parametrize(
    "text", ["Dogs NNS B-NP\nbark VBP O\n", "Dogs\tNOUN\n", "(S (NN a))\n", '{"text": "a"}\n']
)
def test_annotated_text_is_not_taken_for_prose(save, text):
    with pytest.raises(InputError, match="--columns text"):
        read_input(save(text))
    assert len(read_input(save(text), "text")[0]) == text.count("\n")


@pytest.mark.parametrize("text", ["(I like it)", "It is good.\tweb\t0", "1\tA numbered line"])
def test_prose_that_looks_a_little_annotated_is_prose(save, text):
    assert [sentence.text for sentence in read_input(save(text))[0]] == [text]


def test_a_word_on_each_line_can_be_parsed(save):
    sentences, _ = read_input(save("-DOCSTART- X O\n\n# SYM O\nMay NOUN O\n"), "FORM,UPOS,NE")
    assert sentences == [Sentence(["#", "May"], ["SYM", "NOUN"])]


@pytest.mark.parametrize("heads", [[0, 0], [2, 1], [0, 9], [-1, 0], ["_", 0]])
def test_a_faulty_tree_is_parsed_but_not_learnt(save, heads):
    path = save(rows() + rows(heads=heads))
    assert [each.heads for each in read_input(path)[0]] == [[2, 0], []]
    trees, facts = read_training(path)
    assert trees == [DOGS] and "left out: 1 with a faulty tree or none (line " in "".join(facts)


def test_sentences_whose_text_was_removed_are_not_learnt(save):
    with pytest.raises(InputError, match=r"text of .* was removed"):
        read_training(save(rows(words="__") * 2))
    trees, facts = read_training(save(rows(words="__") + rows()))
    assert trees == [DOGS] and "left out: 1 whose text was removed" in facts


def test_decomposed_plain_text_is_composed(save):
    [sentence], facts = read_input(save("Un cafe\u0301"))
    assert sentence.words == ["Un", "caf\xe9"] and "NFC" in facts[1]


def test_a_multiword_token_is_spelt_once_in_a_text_that_is_made(save):
    path = save("1-2\tDogsleep" + "\t_" * 8 + "\n" + rows())
    assert as_valid_conllu(read_input(path)[0])[0].text == "Dogsleep"
