"""Holds the solutions of chapters 2 and 3 against something independent."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest
import sacrebleu
import sentencepiece
import torch
from helpers import solved
from nltk.translate import Alignment, metrics
from torch import nn

from nlpcourse.translation import END, PAD, START, examples
from nlpcourse.translation.scoring import bleu, bleu_of_sums, sentence_counts
from nlpcourse.translation.widgets import watch_search

text, recurrent = solved("02_seq2seq/1_text"), solved("02_seq2seq/2_encoder_decoder")
decoding, aligning = solved("02_seq2seq/3_decoding"), solved("03_attention/1_align")
evidence = solved("03_attention/2_evidence")

close = torch.testing.assert_close
VOCABULARY = 6


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def joined(sentences):
    return [" ".join(words) for words in sentences]


def test_bleu_equals_sacrebleus_also_on_empty_and_short_hypotheses(text):
    rng, seen = random.Random(0), Counter()
    for _ in range(600):
        hypotheses, references = examples.near_misses(rng, rng.randint(1, 4))
        hypotheses = [words[: rng.choice([0, 1, 2, 3, 4, 5, 99, 99])] for words in hypotheses]
        if rng.random() < 0.3:
            hypotheses = [rng.sample(words, len(words)) for words in hypotheses]
        theirs = sacrebleu.corpus_bleu(joined(hypotheses), [joined(references)])
        assert text.corpus_bleu(hypotheses, references) == pytest.approx(theirs.score, abs=1e-6)
        seen.update(empty=not theirs.sys_len, short=not all(theirs.totals), long=theirs.bp == 1)
        seen.update(smoothed=all(theirs.totals) and not all(theirs.counts))
    assert min(seen.values()) >= 5, seen


def test_bpe_learns_sentencepieces_merges(text, tmp_path):
    # Powers of three, and no pair twice in a word, so that only a word's own pairs can tie.
    words = ["cat", "cats", "hat", "that", "chat", "at", "scat"]
    frequencies = {word: 3**power for power, word in enumerate(words)}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(Counter(frequencies).elements()),
        model_prefix=str(tmp_path / "bpe"),
        model_type="bpe",
        vocab_size=3 + 6 + 2,  # special tokens, characters and merges
        minloglevel=2,
    )
    theirs = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "bpe.model"))
    merges = text.learn_merges(frequencies, 2)
    for word in [*words, "hats", "tact"]:
        assert list(text.split_word(word, merges)) == theirs.encode(word, out_type=str)


def test_the_lessons_table_of_merges(text):
    merges = text.learn_merges({"cat": 3, "cats": 2, "hat": 1}, 4)
    assert merges == [("a", "t"), ("▁", "c"), ("▁c", "at"), ("▁cat", "s")]
    assert text.split_word("hats", merges) == ("▁", "h", "at", "s")


def test_padding_equals_torchs(text):
    rows = [[5, 6, 2], [2], [7, 8, 9, 2]]
    close(text.pad_batch(rows), nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), True))


@pytest.mark.parametrize("kind", ["GRU", "LSTM"])
def test_a_cell_run_along_a_sequence_equals_torchs_layer(recurrent, kind):
    ours, theirs = getattr(recurrent, f"{kind}Cell")(5, 3), getattr(nn, kind)(5, 3)
    ours.from_input.load_state_dict({"weight": theirs.weight_ih_l0, "bias": theirs.bias_ih_l0})
    ours.from_state.load_state_dict({"weight": theirs.weight_hh_l0, "bias": theirs.bias_hh_l0})
    inputs, h, c = torch.randn(7, 2, 5), torch.zeros(2, 3), torch.zeros(2, 3)
    for x in inputs:
        h, c = ours(x, h, c) if kind == "LSTM" else (ours(x, h), c)
    wanted = theirs(inputs)[0][-1]
    close(h, wanted)
    (h.square().sum() + wanted.square().sum()).backward()
    close(ours.from_state.weight.grad, theirs.weight_hh_l0.grad)
    close(ours.from_input.weight.grad, theirs.weight_ih_l0.grad)


def test_annotations_equal_a_packed_bidirectional_gru(aligning):
    ours, theirs = aligning.Annotator(5, 3), nn.GRU(5, 3, batch_first=True, bidirectional=True)
    for gru, suffix in [(ours.forwards, ""), (ours.backwards, "_reverse")]:
        gru.load_state_dict({name: getattr(theirs, name + suffix) for name in gru.state_dict()})
    x, lengths = torch.randn(3, 6, 5), [6, 4, 1]
    packed, _ = theirs(nn.utils.rnn.pack_padded_sequence(x, lengths, batch_first=True))
    mask = examples.mask(lengths)
    close(ours(x, mask)[mask], nn.utils.rnn.pad_packed_sequence(packed, True)[0][mask])


@pytest.fixture(params=["encdec", "attention"])
def model(request, recurrent, aligning):
    """Tiny, and with weights large enough to have opinions."""
    torch.manual_seed(1)
    fixed = request.param == "encdec"
    core = recurrent.FixedContext(4, 6, 5) if fixed else aligning.Searching(4, 3, 5, 7)
    model = recurrent.RecurrentTranslator(VOCABULARY, 4, core, 5 + 6 + 4).double().eval()
    for weights in model.parameters():
        nn.init.normal_(weights, std=0.6)
    return model.requires_grad_(False)


def test_rnnsearch_follows_the_papers_equations_one_token_at_a_time(recurrent, aligning):
    core = aligning.Searching(4, 3, 5, 7)
    model = recurrent.RecurrentTranslator(9, 4, core, 5 + 6 + 4)
    source, target = [5, 8, 4, END], [7, 6, END]
    x = model.embed(torch.tensor(source))
    backward = core.annotator.backwards(x.flip(0))[0].flip(0)
    h = torch.cat([core.annotator.forwards(x)[0], backward], dim=1)
    s, a, total = core.bridge(backward[0]).tanh(), core.step.attention.score, 0
    for previous, token in itertools.pairwise([START, *target]):
        e = torch.stack([a.vector.weight[0] @ (a.query.weight @ s + a.key(j)).tanh() for j in h])
        c = sum(alpha * h_j for alpha, h_j in zip(e.exp() / e.exp().sum(), h, strict=True))
        y = model.embed(torch.tensor(previous))
        s = core.step.cell(torch.cat([y, c]), s)
        total -= model.score(torch.cat([s, c, y])).log_softmax(0)[token]
    close(model.loss(torch.tensor([source]), torch.tensor([target])), total / len(target))


def test_the_loss_and_the_sentence_probability_equal_torchs(recurrent, model):
    source, target = (examples.ids(random.Random(n), [2, 5, 3], VOCABULARY) for n in (0, 1))
    scores = model.score(model(source, target))
    each = nn.functional.cross_entropy(scores.mT, target, ignore_index=PAD, reduction="none")
    close(model.loss(source, target), each.sum() / 10)
    close(recurrent.sentence_log_prob(scores.log_softmax(-1), target), -each.sum(1))


def predictor(model, source):
    """Through teacher forcing, so that it shares no state with the search."""

    def next_log_probs(tokens):
        outputs = model(source[None], torch.tensor([[*tokens, END]]))
        return model.score(outputs[0, -1]).log_softmax(-1).tolist()

    return next_log_probs


def test_a_wide_beam_equals_exhaustive_search(decoding, model):
    source, limit = torch.tensor([4, 5, 3, END]), 3
    predict, others = predictor(model, source), [t for t in range(VOCABULARY) if t != END]
    sentences = [(*s, END) for n in range(limit) for s in itertools.product(others, repeat=n)]
    scores = {s: sum(predict(s[:i])[t] for i, t in enumerate(s)) for s in sentences}
    plain = decoding.beam_search(predict, VOCABULARY**limit, limit)
    [batched] = decoding.search_batch(model, source[None], torch.tensor([limit]), VOCABULARY**limit)
    winners = set()
    for alpha in (0, 1, 3):
        best = max(scores, key=lambda s: scores[s] / len(s) ** alpha)
        winners.add(best)
        for beam in (plain, batched):
            found = decoding.best_hypothesis(beam, alpha)
            assert (found.tokens, found.score) == (best, pytest.approx(scores[best]))
    assert len(winners) > 1, "the penalty must matter for this test to mean anything"


@pytest.mark.parametrize("width", [1, 3, 5])
def test_the_batched_beam_is_the_plain_one_whatever_the_batch(decoding, model, width):
    sources = examples.ids(random.Random(2), [7, 2, 4, 1, 5], VOCABULARY)
    limits = torch.tensor([6, 2, 7, 4, 1])
    beams = decoding.search_batch(model, sources, limits, width)
    for source, limit, beam in zip(sources, limits.tolist(), beams, strict=True):
        alone = decoding.beam_search(predictor(model, source[source != PAD]), width, limit)
        assert [(h.tokens, pytest.approx(h.score)) for h in alone] == beam
    if width == 1:
        assert decoding.greedy(model, sources, limits) == [list(b[0].tokens) for b in beams]


def test_the_widget_draws_the_beams_that_the_search_had(decoding):
    for seed in range(30):
        predict = examples.random_model(seed, vocabulary=4)
        beams = watch_search(decoding.beam_search, predict, 3, 6)
        assert beams == [decoding.beam_search(predict, 3, n + 1) for n in range(len(beams))]


def test_luongs_scores_equal_torchs_bilinear(aligning):
    queries, annotations, matrix = torch.randn(2, 3, 4), torch.randn(2, 5, 6), torch.randn(4, 6)
    pairs = queries[:, :, None].expand(2, 3, 5, 4), annotations[:, None].expand(2, 3, 5, 6)
    wanted = nn.functional.bilinear(*pairs, matrix[None])[..., 0]
    close(aligning.luong_scores(queries, annotations, matrix), wanted)


def test_the_alignment_error_rate_equals_nltks(evidence):
    rng = random.Random(0)
    for _ in range(50):
        predicted, sure, more = ([examples.random_links(rng, 9) for _ in range(3)] for _ in "abc")
        possible = [a | b for a, b in zip(sure, more, strict=True)]
        # nltk scores one sentence pair, so lay the corpus end to end as one.
        a, s, p = (
            Alignment((10 * n + j, 10 * n + i) for n, links in enumerate(side) for j, i in links)
            for side in (predicted, sure, possible)
        )
        ours = evidence.alignment_error_rate(predicted, sure, possible)
        assert ours == pytest.approx(metrics.alignment_error_rate(s, a, p))


def test_the_crossing_rate_of_a_permutation_counts_the_swaps_that_sort_it(evidence):
    for order in itertools.permutations(range(4)):
        row, swaps = list(order), 0
        for i in [0, 1, 2] * 3:
            if row[i] > row[i + 1]:
                row[i], row[i + 1], swaps = row[i + 1], row[i], swaps + 1
        assert evidence.crossing_rate(set(enumerate(order))) == pytest.approx(swaps / 6)


def test_the_bootstrap_equals_rescoring_each_drawn_corpus(evidence):
    first, references = map(joined, examples.near_misses(random.Random(0), 12))
    second = [f if i % 2 else references[i] for i, f in enumerate(first)]
    draws = torch.randint(12, (40, 12))
    gaps = [
        bleu([second[i] for i in draw], wanted) - bleu([first[i] for i in draw], wanted)
        for draw in draws.tolist()
        for wanted in [[references[i] for i in draw]]
    ]
    counts = [torch.tensor(sentence_counts(lines, references)) for lines in (first, second)]
    interval = evidence.paired_bootstrap(*counts, draws, bleu_of_sums)
    assert interval == pytest.approx(np.percentile(gaps, [2.5, 97.5]), abs=1e-4)
