"""Holds the solutions of chapter 4 against torch's own layers, and against what must be true."""

import copy
import random
from dataclasses import replace

import pytest
import torch
from helpers import solved
from torch import nn

from nlpcourse.training import in_mixed_precision
from nlpcourse.transformer import Config
from nlpcourse.transformer.examples import key_mask, no_future
from nlpcourse.translation import END, PAD, START, examples

basics, blocks = solved("04_transformer/1_self_attention"), solved("04_transformer/2_model")
training, decoding = solved("04_transformer/3_training"), solved("02_seq2seq/3_decoding")

close = torch.testing.assert_close
CONFIG = Config(size=12, heads=3, hidden=20, layers=2, dropout=0.0, pre_norm=True)
VOCABULARY = 11
SOURCE = examples.ids(random.Random(0), [7, 3, 5], VOCABULARY)
TARGET = examples.ids(random.Random(1), [4, 6, 2], VOCABULARY)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def scrambled(module):
    """In float64, and with no weight left at a telling 0 or 1."""
    for weights in module.double().parameters():
        nn.init.normal_(weights, std=0.4)
    return module


def agree(ours, theirs, inputs):
    """In value, and in the gradient with respect to every input."""
    close(ours, theirs)
    mixture = torch.randn_like(ours)
    close(*(torch.autograd.grad(y, inputs, mixture, retain_graph=True) for y in (ours, theirs)))


def attention_weights(ours, prefix=""):
    """Our parameters under torch's names, still joined to ours in the graph."""
    three = ours.query, ours.key, ours.value
    return {
        f"{prefix}in_proj_weight": torch.cat([layer.weight for layer in three]),
        f"{prefix}in_proj_bias": torch.cat([layer.bias for layer in three]),
        **dict(ours.output.named_parameters(f"{prefix}out_proj")),
    }


def transformer_weights(ours):
    weights = {}
    for side in ("encoder", "decoder"):
        weights.update(getattr(ours, f"{side}_norm").named_parameters(f"{side}.norm"))
        for number, layer in enumerate(getattr(ours, side)):
            at = f"{side}.layers.{number}."
            wrappers = [layer.around_self, layer.around_feed_forward]
            weights |= attention_weights(layer.self_attention, f"{at}self_attn.")
            if side == "decoder":
                weights |= attention_weights(layer.cross_attention, f"{at}multihead_attn.")
                wrappers.insert(1, layer.around_cross)
            weights.update(layer.feed_forward.expand.named_parameters(f"{at}linear1"))
            weights.update(layer.feed_forward.contract.named_parameters(f"{at}linear2"))
            for n, wrapper in enumerate(wrappers, 1):
                weights.update(wrapper.norm.named_parameters(f"{at}norm{n}"))
    return weights


def torchs_transformer(config):
    sizes = config.size, config.heads, config.layers, config.layers, config.hidden
    model = nn.Transformer(*sizes, dropout=0, batch_first=True, norm_first=config.pre_norm)
    if not config.pre_norm:  # torch adds final norms that the paper's model doesn't have
        model.encoder.norm = model.decoder.norm = None
    return model


@pytest.fixture(params=[True, False], ids=["pre-norm", "post-norm"])
def config(request):
    return replace(CONFIG, pre_norm=request.param)


@pytest.fixture
def model(basics, blocks, config):
    return scrambled(blocks.Builder(config, basics).transformer(VOCABULARY))


@pytest.mark.parametrize("mask", [key_mask([5, 2]), key_mask([5, 0]), no_future(5)[:4]])
def test_attention_equals_torchs(basics, mask):
    shapes = [(2, 3, 4, 6), (2, 3, 5, 6), (2, 3, 5, 7)]
    inputs = [torch.randn(shape, dtype=torch.double, requires_grad=True) for shape in shapes]
    wanted = nn.functional.scaled_dot_product_attention(*inputs, mask)
    agree(basics.dot_product_attention(*inputs, mask)[0], wanted, inputs)


def test_multi_head_attention_equals_torchs(basics):
    ours, theirs = basics.MultiHeadAttention(12, 3), nn.MultiheadAttention(12, 3, batch_first=True)
    x, memory = (torch.randn(2, n, 12, dtype=torch.double, requires_grad=True) for n in (4, 5))
    mask = key_mask([5, 2])
    options = {"key_padding_mask": ~mask[:, 0, 0], "average_attn_weights": False}
    shared = attention_weights(scrambled(ours))
    wanted, weights = torch.func.functional_call(theirs, shared, (x, memory, memory), options)
    agree(ours(x, memory, mask), wanted, [x, memory, *ours.parameters()])
    close(ours.last_weights, weights)


@pytest.mark.parametrize("epsilon", [1e-5, 0.5])
def test_layer_norm_equals_torchs(blocks, epsilon):
    ours, x = (
        scrambled(blocks.LayerNorm(6, epsilon)),
        torch.randn(2, 3, 6).double().requires_grad_(),
    )
    theirs = torch.func.functional_call(nn.LayerNorm(6, epsilon), dict(ours.named_parameters()), x)
    agree(ours(x), theirs, [x, *ours.parameters()])


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
def test_the_model_equals_torchs(model, config):
    masks = {"src_key_padding_mask": SOURCE == PAD, "memory_key_padding_mask": SOURCE == PAD}
    wanted = torch.func.functional_call(
        torchs_transformer(config),
        transformer_weights(model),
        (model.embedding(SOURCE), model.embedding(TARGET)),
        {**masks, "tgt_mask": nn.Transformer.generate_square_subsequent_mask(6).double()},
        strict=True,
    )
    agree(model(SOURCE, TARGET), wanted, list(model.parameters()))


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
def test_the_parameter_count_is_torchs(blocks, model, config):
    counted = blocks.count_parameters(VOCABULARY, 12, 20, 2, config.pre_norm)
    assert counted == sum(weights.numel() for weights in model.parameters())
    theirs = sum(weights.numel() for weights in torchs_transformer(config).parameters())
    assert counted == theirs + VOCABULARY * 12


def test_nothing_leaks_from_the_future_or_the_padding(model):
    whole = model(SOURCE, TARGET)
    for row, (source, target) in enumerate(zip(SOURCE, TARGET, strict=True)):
        for length in range(1, int((target != PAD).sum()) + 1):
            alone = model(source[source != PAD][None], target[None, :length])
            close(alone[0], whole[row, :length])


def test_a_source_that_is_all_padding_gives_no_nan(model):
    model(SOURCE * torch.tensor([[1], [0], [1]]), TARGET).square().sum().backward()
    assert all(weights.grad.isfinite().all() for weights in model.parameters())


def test_the_encoder_is_blind_to_order_exactly_when_it_has_no_positions(model):
    source, order = torch.tensor([[4, 9, 5, 7, END]]), [3, 0, 4, 2, 1]
    assert not torch.allclose(model.encode(source[:, order]), model.encode(source)[:, order])
    model.embedding.encode = lambda positions, size: torch.zeros(len(positions), size)
    close(model.encode(source[:, order]), model.encode(source)[:, order])


def test_one_matrix_shifts_every_position(basics):
    positions = torch.arange(5, 60)
    for offset in (-5, 1, 17):
        shifted = basics.sinusoids(positions, 16) @ basics.shift_matrix(offset, 16)
        close(shifted, basics.sinusoids(positions + offset, 16))


def test_the_sinusoids_are_the_papers(basics):
    angles = torch.tensor([[p / 10000 ** (2 * i / 8) for i in range(4)] for p in range(20)])
    table = basics.sinusoids(torch.arange(20), 8)
    close(torch.complex(table[:, 1::2], table[:, 0::2]), torch.exp(1j * angles))


@pytest.mark.parametrize("smoothing", [0, 0.1, 1])
def test_the_smoothed_loss_equals_torchs(training, smoothing):
    scores, target = (30 * torch.randn(18, VOCABULARY)).requires_grad_(), TARGET.flatten()
    wanted = nn.functional.cross_entropy(
        scores, target, ignore_index=PAD, label_smoothing=smoothing
    )
    agree(training.smoothed_loss(scores, target, smoothing), wanted, [scores])


def test_the_warm_up_peaks_where_and_as_high_as_the_formula_says(training):
    rates = [training.warmup_rate(step, 512, 4000) for step in range(16_001)]
    assert rates.index(max(rates)) == 4000 and max(rates) == pytest.approx(6.988e-4, rel=1e-3)
    assert rates[2000] == pytest.approx(rates[16_000]) == max(rates) / 2


def test_cached_steps_give_the_probabilities_that_training_sees(training, model):
    inputs = torch.cat([torch.full((3, 1), START), TARGET], dim=1)
    wanted = model.embedding.score(model(SOURCE, inputs)).log_softmax(-1)
    cached = training.Cached(model)
    for _ in range(2):  # nothing is left over from one batch to the next
        state = cached.start(SOURCE)
        for step, tokens in enumerate(inputs.T):
            log_probs, state = cached.advance(tokens, state)
            close(log_probs, wanted[:, step])


@pytest.mark.parametrize("width", [1, 4])
def test_beam_search_is_the_same_cached_or_not_and_in_any_batch(training, decoding, model, width):
    limits = torch.tensor([9, 4, 7])
    beams = decoding.search_batch(training.Cached(model), SOURCE, limits, width)
    assert max(len(found.tokens) for beam in beams for found in beam) > 3
    for source, limit, beam in zip(SOURCE, limits, beams, strict=True):
        alone = source[source != PAD][None], limit[None], width
        [wanted] = decoding.search_batch(training.Uncached(model), *alone)
        assert [(found.tokens, pytest.approx(found.score)) for found in wanted] == beam


def test_the_loss_survives_mixed_precision(training, model):
    """On the CPU: the same casts as on a GPU, though not the same kernels."""
    model, kinds = copy.deepcopy(model).float(), []
    model.decoder[0].feed_forward.register_forward_hook(lambda *call: kinds.append(call[2].dtype))
    loss = in_mixed_precision(training.translation_loss, "cpu")(model, SOURCE, TARGET)
    loss.backward()
    assert loss.item() == pytest.approx(
        training.translation_loss(model, SOURCE, TARGET).item(), 0.05
    )
    assert kinds == [torch.bfloat16, torch.float32]
    assert all(weights.grad.isfinite().all() for weights in model.parameters())


def test_every_tensor_is_made_on_the_models_device(training, model):
    """The meta device, like a GPU, refuses to mix with the CPU."""
    source, target = SOURCE.to("meta"), TARGET.to("meta")
    cached = training.Cached(model.to("meta"))
    assert (
        model(source, target).is_meta
        and cached.advance(target[:, 0], cached.start(source))[0].is_meta
    )
