import hashlib
import re
import unicodedata
from collections import Counter, defaultdict

import pytest
from udtools import udeval

from autograder.errors import InputError
from nlpcourse.starter import english, french, generate, korean, lexicon, treebank
from nlpcourse.starter.meaning import Clause, PrepositionalPhrase, Pronoun, Statement, Thing
from nlpcourse.starter.phrase import align, to_sentence
from nlpcourse.treebank import format_treebank, read_treebank, write_treebank
from nlpcourse.treebank.tokeniser import tokenize


@pytest.fixture(scope="module")
def examples():
    return generate(1500, seed=1)


@pytest.fixture(scope="module")
def splits():
    return {split: treebank(split) for split in ("train", "dev", "test")}


def thing(name, determiner="the", adjective=None, **features):
    noun = next(noun for noun in lexicon.nouns() if noun.english[0] == name)
    adjectives = [
        each
        for each in lexicon.adjectives()
        if each.english == adjective and set(each.nouns) & set(noun.classes)
    ]
    return Thing(noun, determiner, adjectives=adjectives, **features)


def clause(name, *arguments, **features):
    verb = next(verb for verb in lexicon.verbs() if verb.english_base == name)
    arguments = [Pronoun(each) if isinstance(each, str) else each for each in arguments]
    return Clause(verb, *arguments, **features)


def phrase(name, sense, inner):
    """A sense of "" attaches to a noun."""
    preposition = next(
        each
        for each in lexicon.prepositions()
        if (each.english, each.sense) == (name, sense)
        and set(each.objects) & set(inner.noun.classes)
    )
    return PrepositionalPhrase(preposition, inner)


def said(language, meaning):
    return to_sentence(language.say(Statement([meaning], "and")), "1")


def has_crossing_arcs(sentence):
    arcs = [sorted(arc) for arc in enumerate(sentence.heads, 1)]
    return any(a < c < b < d for a, b in arcs for c, d in arcs)


@pytest.mark.parametrize(
    ("meaning", "texts"),
    [
        (
            clause("see", "I", thing("man", "a", "old")),
            "I saw an old man. | J'ai vu un vieil homme. | 나는 늙은 남자를 보았다.",
        ),
        (
            clause("arrive", thing("woman", adjective="happy", plural=True)),
            "The happy women arrived. | Les femmes heureuses sont arrivées. | "
            "행복한 여자들은 도착했다.",
        ),
        (
            clause("leave", thing("queen", conjunct=thing("king"))),
            "The queen and the king left. | La reine et le roi sont partis. | 여왕과 왕은 떠났다.",
        ),
        (
            clause("see", thing("hero"), thing("owl", "this")),
            "The hero saw this owl. | Le héros a vu ce hibou. | 영웅은 이 부엉이를 보았다.",
        ),
        (
            clause("find", thing("child", "this"), thing("sword", "my")),
            "This child found my sword. | Cet enfant a trouvé mon épée. | "
            "이 아이는 내 검을 발견했다.",
        ),
        (
            clause("see", "we", thing("horse", "a", "small", plural=True)),
            "We saw small horses. | Nous avons vu de petits chevaux. | 우리는 작은 말들을 보았다.",
        ),
        (
            clause("help", "he", "she", negated=True),
            "He did not help her. | Il ne l'a pas aidée. | 그는 그녀를 돕지 않았다.",
        ),
        (
            clause("help", "they", thing("monk", "two", plural=True), future=True),
            "They will help two monks. | Ils aideront deux moines. | "
            "그들은 두 명의 수도사를 도울 것이다.",
        ),
        (
            clause("go", "she", phrases=[phrase("to", "destination", thing("market"))]),
            "She went to the market. | Elle est allée au marché. | 그녀는 시장에 갔다.",
        ),
        (
            clause("run", "I", phrases=[phrase("near", "where", thing("tree", "a", plural=True))]),
            "I ran near trees. | J'ai couru près d'arbres. | 나는 나무들 근처에서 달렸다.",
        ),
        (
            clause("eat", "he", thing("apple", relative=clause("buy", "I"))),
            "He ate the apple that I bought. | Il a mangé la pomme que j'ai achetée. | "
            "그는 내가 산 사과를 먹었다.",
        ),
        (
            clause("say", "he", complement=clause("fall", "she")),
            "He said that she fell. | Il a dit qu'elle était tombée. | "
            "그는 그녀가 넘어졌다고 말했다.",
        ),
    ],
)
def test_agreement_and_word_order(meaning, texts):
    assert " | ".join(said(each, meaning).text for each in (english, french, korean)) == texts


@pytest.mark.parametrize(
    ("noun", "particle", "expected"),
    [
        ("책", "을", "책을"),
        ("사과", "을", "사과를"),
        ("펜", "으로", "펜으로"),
        ("연필", "으로", "연필로"),
        ("연필", "과", "연필과"),
        ("나", "이", "내가"),
    ],
)
def test_korean_particles_follow_the_final_consonant(noun, particle, expected):
    assert korean.with_particle(noun, particle) == expected


def test_every_korean_adnominal_ends_in_the_consonant_that_the_future_replaces():
    finals = {unicodedata.normalize("NFD", verb.korean_adnominal)[-1] for verb in lexicon.verbs()}
    assert finals == {"\N{HANGUL JONGSEONG NIEUN}"}


def test_every_class_and_sense_that_the_lexicon_asks_for_exists():
    classes = {kind for noun in lexicon.nouns() for kind in noun.classes} | {"clause"}
    senses = {each.sense for each in lexicon.prepositions()} | {"manner"}
    for verb in lexicon.verbs():
        assert {*verb.subjects, *verb.objects} <= classes
        assert {*verb.needs, *verb.takes} <= senses
    assert {kind for each in lexicon.prepositions() for kind in each.objects} <= classes
    assert {k for each in lexicon.prepositions() + lexicon.adjectives() for k in each.nouns} <= (
        classes
    )


def test_french_never_misses_an_elision_or_contraction(examples):
    missed = re.compile(
        r"\b(le|la|de|je|ne|que|ce|ma) [aeiouéè]|\b(à|de) les?\b|\bde des\b|\*", re.I
    )
    assert [e.french.text for e in examples if missed.search(e.french.text)] == []


def test_korean_shows_which_reading_of_the_same_english_is_meant():
    telescope = thing("telescope")
    by = clause("see", "I", thing("man"), phrases=[phrase("with", "looking", telescope)])
    holding = clause("see", "I", thing("man", phrase=phrase("with", "", telescope)))
    assert said(english, by).words == said(english, holding).words
    assert (said(english, by).heads[6], said(english, holding).heads[6]) == (2, 4)
    assert said(korean, by).text == "나는 망원경으로 남자를 보았다."
    assert said(korean, holding).text == "나는 망원경을 든 남자를 보았다."


def test_words_usually_but_not_always_decide_attachment(splits):
    choices = defaultdict(Counter)
    for sentence in splits["train"]:
        for i in range(2, len(sentence)):
            if sentence.labels[i - 2 : i] == ["obj", "case"]:
                verb = sentence.word(sentence.heads[i - 2])
                choices[verb, sentence.word(i)][sentence.labels[sentence.heads[i - 1] - 1]] += 1
    overall = sum(choices.values(), Counter())
    assert 0.35 < overall["nmod"] / overall.total() < 0.65
    assert 0.75 < sum(max(each.values()) for each in choices.values()) / overall.total() < 0.92


def test_alignments_of_a_reordered_sentence():
    meaning = clause(
        "go", "she", negated=True, phrases=[phrase("to", "destination", thing("market"))]
    )
    statement = Statement([meaning], "and")
    source = english.say(statement)

    def pairs(language):
        target = language.say(statement)
        return " ".join(
            f"{source[i].form}-{target[j].form}" for i, j in sorted(align(source, target))
        )

    assert (
        pairs(french) == "she-elle did-est not-n' not-pas go-allée to-au the-au market-marché .-."
    )
    assert pairs(korean) == "she-그녀는 did-않았다 not-않았다 go-가지 to-시장에 market-시장에 .-."


@pytest.mark.parametrize("language", ["french", "korean"])
def test_alignments_cover_all_but_articles_and_commas(examples, language):
    for example in examples:
        other = getattr(example, language)
        for side, sentence in enumerate((example.english, other)):
            aligned = {pair[side] for pair in example.alignments[language]}
            assert aligned <= set(range(len(sentence)))
            unaligned = {w.lower() for i, w in enumerate(sentence.words) if i not in aligned}
            assert unaligned <= {"the", "a", "an", "des", "de", "d'", ","}


@pytest.mark.parametrize("language", ["english", "french", "korean"])
def test_the_official_scorer_accepts_every_tree(examples, language, tmp_path):
    sentences = [getattr(example, language) for example in examples]
    path = tmp_path / "starter.conllu"
    write_treebank(sentences, path)
    assert len(udeval.load_conllu_file(str(path)).sentences) == len(sentences)
    assert read_treebank(path, need_heads=True) == sentences
    assert all(sentence.labels.count("root") == 1 for sentence in sentences)


def test_english_text_tokenises_back_into_its_words(examples):
    for example in examples:
        assert tokenize(example.english.text).words == example.english.words


@pytest.mark.parametrize(("low", "high"), [(3, 3), (4, 4), (5, 9), (30, 30), (50, 60), (200, 200)])
def test_length_is_under_control(low, high):
    lengths = [len(example.english) for example in generate(10, 2, low, high)]
    assert len(lengths) == 10
    assert low <= min(lengths) <= max(lengths) <= high


@pytest.mark.parametrize(("low", "high"), [(1, 2), (9, 5), (201, 300)])
def test_an_impossible_length_is_refused(low, high):
    with pytest.raises(InputError, match="the grammar makes 3 to 200"):
        generate(1, 0, low, high)


def test_an_unknown_split_is_refused():
    with pytest.raises(InputError, match="train, dev, test"):
        treebank("validation")


def test_the_seed_decides_the_sentences():
    assert generate(20, seed=5) == generate(20, seed=5) != generate(20, seed=6)


def test_the_treebank_is_the_same_everywhere(splits):
    """Recorded values depend on it: after changing the grammar, rebuild them and this digest."""
    assert (
        hashlib.sha256(format_treebank(splits["test"]).encode()).hexdigest()[:12] == "0088794cbc91"
    )


def test_splits_share_no_sentence(splits):
    assert [len(sentences) for sentences in splits.values()] == [4000, 500, 500]
    assert len({s.text for sentences in splits.values() for s in sentences}) == 5000


def test_a_few_trees_are_not_projective(splits):
    assert 0.02 <= sum(map(has_crossing_arcs, splits["train"])) / 4000 <= 0.03


def test_the_test_set_holds_rare_and_unseen_words(splits):
    seen = Counter(word.lower() for sentence in splits["train"] for word in sentence.words)
    counts = [seen[word.lower()] for sentence in splits["test"] for word in sentence.words]
    assert 0 in counts
    assert sum(count <= 5 for count in counts) >= 50
