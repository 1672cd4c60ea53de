"""Holds the solutions against something independent, since the checks' values come from them."""

import itertools
import math
import random
from collections import Counter

import networkx
import pytest
import torch
from helpers import solved
from nltk.parse import DependencyGraph
from nltk.tree import ParentedTree
from udtools import udeval

from nlpcourse import corpora
from nlpcourse.parsing import Sentence, examples
from nlpcourse.parsing.lexicon import Lexicon
from nlpcourse.treebank import read_treebank, write_treebank

start, structure = solved("00_start/start"), solved("01_parsing/1_structure")
transitions, neural = solved("01_parsing/2_transitions"), solved("01_parsing/3_neural")


def graph(heads):
    return networkx.DiGraph((head, word) for word, head in enumerate(heads, 1))


def all_heads(length):
    return map(list, itertools.product(range(length + 1), repeat=length))


def official_scores(gold, parsed):
    trees = [udeval.load_conllu_file(str(path)) for path in (gold, parsed)]
    scores = udeval.evaluate(*trees)
    return 100 * scores["UAS"].f1, 100 * scores["LAS"].f1


def test_the_warm_ups_make_torchs_cross_entropy(start):
    torch.manual_seed(0)
    scores, right = torch.randn(3, 5, 7) * 200, torch.randint(7, (3, 5))
    mask = start.lengths_to_mask(torch.tensor([2, 5, 1]))
    ones = [torch.ones(length) for length in (2, 5, 1)]
    assert mask.equal(torch.nn.utils.rnn.pad_sequence(ones, batch_first=True).bool())
    loss = start.masked_mean(-start.pick_scores(start.stable_log_softmax(scores), right), mask)
    targets = right.masked_fill(~mask, -100)
    torch.testing.assert_close(loss, torch.nn.functional.cross_entropy(scores.mT, targets))


def test_readings_are_catalan_numbers_and_parents_are_nltks(structure):
    for phrases in range(5):
        text = examples.sentence_with_phrases(random.Random(phrases), phrases)
        trees = structure.readings(structure.BASE_RULES + structure.pp_rules(), text)
        assert len(trees) == math.comb(2 * phrases + 2, phrases + 1) // (phrases + 2)
        for tree in trees:
            found = ParentedTree.convert(tree).subtrees(lambda node: node.label() == "PP")
            assert structure.pp_parents(tree) == [node.parent().label() for node in found]


@pytest.mark.parametrize("n", range(1, 6))
def test_every_short_list_of_heads(structure, transitions, n):
    trees = [heads for heads in all_heads(n) if structure.is_tree(heads)]
    assert len(trees) == n ** (n - 1)  # Cayley's formula
    assert all(networkx.is_arborescence(graph(heads)) for heads in trees)
    projective = [heads for heads in trees if structure.is_projective(heads)]
    assert len(projective) == math.comb(3 * n - 2, n - 1) // n
    system = transitions.ArcStandard([Sentence.from_text("a b", [2, 0], "dep root")])

    def reachable(state):
        moves = system.allowed([state])[0].nonzero().flatten().tolist()
        if not moves:
            yield tuple(arc.head for arc in sorted(state.arcs, key=lambda arc: arc.dependent))
        for move in moves:
            yield from reachable(system.advance(state, move))

    assert set(reachable(system.start(Sentence.from_text("w " * n)))) == set(map(tuple, projective))
    for heads in trees:
        assert bool(transitions.walk(Sentence.from_text("w " * n, heads))) == (heads in projective)


def test_paths_and_valency_agree_with_graph_libraries(structure):
    rng = random.Random(0)
    for sentence in examples.random_treebank(rng, 50, longest=15):
        ends = rng.choices(range(1, len(sentence) + 1), k=2)
        expected = networkx.shortest_path(graph(sentence.heads).to_undirected(), *ends)
        assert structure.path_between(sentence.heads, *ends) == expected
        rows = zip(sentence.words, sentence.tags, sentence.heads, sentence.labels, strict=True)
        tree = DependencyGraph(
            ["\t".join(map(str, row)) for row in rows], top_relation_label="root"
        )
        for tag, sides in structure.valency([sentence]).items():
            words = [i for i, own in enumerate(sentence.tags, 1) if own == tag]
            counts = [sum(map(side, words)) for side in (tree.left_children, tree.right_children)]
            assert sides == pytest.approx([count / len(words) for count in counts])


def test_counts_on_a_chain_are_the_ones_worked_out_by_hand(structure):
    chain = Sentence.from_text("a/VERB binds/VERB c/PUNCT d/X", [2, 3, 4, 0])
    rates = structure.arc_rates([chain], lambda s, head, dependent: head - dependent)
    assert rates == {1: 1, 2: 0, 3: 0, -1: 0, -2: 0, -3: 0}
    assert [structure.barriers_between(chain, 4, i) for i in (1, 2, 3)] == [2, 1, 0]
    assert structure.interaction(chain, [1, 2], {"binds"}) == "binds"
    assert structure.interaction(chain, [1, 2, 3], {"binds"}) is None


def test_the_oracle_rebuilds_every_projective_tree(transitions, neural):
    rng = random.Random(0)
    golds = [examples.random_sentence(rng, examples.projective_tree(rng, n)) for n in range(1, 40)]
    system = transitions.ArcStandard(golds)
    moves = [iter([move for _, move in system.examples(gold)]) for gold in golds]

    def score(rows, states):
        return torch.eye(len(system.moves))[[next(moves[row]) for row in rows]]

    finals = neural.decode_greedily(list(map(system.start, golds)), system, score)
    assert list(map(system.tree, golds, finals)) == golds
    for gold, final in zip(golds, finals, strict=True):
        for head in range(1, len(gold) + 1):
            children = sorted(graph(gold.heads).successors(head))
            outer = [
                [c for c in children if c < head][:2],
                [c for c in children if c > head][:-3:-1],
            ]
            assert [c for c in neural.outer_children(final.arcs, head) if c > 0] == outer[
                0
            ] + outer[1]


def test_scores_equal_the_official_scorers(transitions, neural, tmp_path):
    rng = random.Random(0)
    gold = examples.random_treebank(rng, 200, longest=6)
    parsed = [
        Sentence(g.words, g.tags, other.heads, other.labels)
        for g in gold
        for other in [examples.random_sentence(rng, examples.random_tree(rng, len(g)))]
    ]
    write_treebank(gold, tmp_path / "gold")
    write_treebank(parsed, tmp_path / "parsed")
    official = official_scores(tmp_path / "gold", tmp_path / "parsed")
    assert transitions.attachment_scores(gold, parsed) == pytest.approx(official, abs=1e-9)
    assert neural.accuracy_by(gold, parsed, lambda s, i: 0) == pytest.approx({0: official[0]})


def test_the_treebanks_known_count_of_crossing_trees(structure):
    try:
        train = read_treebank(corpora.fetch("ud-english-ewt", "en_ewt-ud-train.conllu"))
    except corpora.CorpusUnavailable:
        pytest.skip("UD English-EWT is not here; set NLPCOURSE_MIRROR to a folder that has it")
    assert Counter(structure.is_projective(s.heads) for s in train) == {True: 12256, False: 288}


def test_a_sentences_parse_does_not_depend_on_its_batch(transitions, neural):
    rng = random.Random(0)
    trees = [examples.projective_tree(rng, rng.randint(1, 6)) for _ in range(30)]
    sentences = [examples.random_sentence(rng, heads) for heads in trees]
    system = transitions.ArcStandard(sentences)
    for train in (neural.train_dense, neural.train_bilstm):
        parse = train(sentences, system).parse
        assert parse(sentences) == [parse([sentence])[0] for sentence in sentences]


def test_the_dense_scorer_is_a_plain_stack_of_torch_layers(neural):
    model = neural.DenseScorer(Lexicon(examples.random_treebank(random.Random(0), 30)), 5, 4, 4, 7)
    tables = [model.words.weight, model.tags.weight, model.labels.weight]
    offsets = torch.tensor(
        [0] * 18 + [len(tables[0])] * 18 + [len(tables[0]) + len(tables[1])] * 12
    )
    one_table = torch.nn.Embedding.from_pretrained(torch.cat(tables))
    layers = one_table, torch.nn.Flatten(), model.hidden, torch.nn.ReLU(), model.output
    ids = torch.arange(96).reshape(2, 48) % 7
    torch.testing.assert_close(model.eval()(ids), torch.nn.Sequential(*layers)(ids + offsets))
