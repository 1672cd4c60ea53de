"""The speech chapter's solutions against Mimi, brute force, and what they promise."""

import itertools

import pytest
import torch
from helpers import solved

from nlpcourse.pretrained import ModelUnavailable
from nlpcourse.speech import FRAME, Config, synthesiser
from nlpcourse.speech.audio import tidied
from nlpcourse.speech.chain import Chain
from nlpcourse.speech.codecs import encode_all, silence
from nlpcourse.speech.examples import who_sees
from nlpcourse.speech.judge import nearest_overlap
from nlpcourse.speech.mimi import Mimi
from nlpcourse.speech.recordings import load_digits
from nlpcourse.speech.spectra import log_mel, to_latents, to_wave

tokens = solved("05_moshi/1_speech_tokens")
networks = solved("05_moshi/2_time_and_depth")
streaming = solved("05_moshi/3_streaming")
SEVEN = tidied(synthesiser.say("7", "tenor", 0))


@pytest.fixture(scope="module")
def talker(tokens, networks, streaming):
    clips = load_digits().train
    return streaming.train_talker(clips, tokens.fit_codec(clips), networks)


def test_the_split_quantiser_is_mimis(tokens):
    try:
        mimi = Mimi()
    except ModelUnavailable as error:
        pytest.skip(str(error))
    codes = mimi.encode(SEVEN)
    assert codes.shape == (len(tokens.to_frames(SEVEN, FRAME)), 8)
    assert tokens.split_encode(mimi.latents(SEVEN), mimi.semantic, mimi.acoustic).equal(codes)
    expected = mimi.model.quantizer.decode(codes.T[None])[0].T
    torch.testing.assert_close(tokens.split_decode(codes, mimi.semantic, mimi.acoustic), expected)
    assert mimi.encode_all([SEVEN[:9], SEVEN])[1].equal(codes)
    assert len(mimi.decode(codes)) == FRAME * len(codes)


def test_a_waveform_comes_back_with_its_spectrogram(tokens):
    frames = tokens.to_frames(SEVEN, FRAME)
    heard, original = log_mel(to_wave(to_latents(frames))), log_mel(frames.flatten())
    assert ((heard - original) ** 2).mean() < 0.03 * original.var()


@pytest.mark.parametrize("samples", [0, 1, FRAME - 1, 3 * FRAME])
def test_silence_and_the_shortest_clips_pass_through(talker, streaming, samples):
    codes = talker.codec.encode(torch.zeros(samples))
    assert codes.shape == (-(-samples // FRAME), 8) and (codes == silence(talker.codec)).all()
    assert talker.codec.decode(talker.codec.encode(SEVEN[:samples])).isfinite().all()
    assert streaming.converse(talker, [SEVEN[:samples]]).shape[2] == 17


@pytest.mark.parametrize("design", ["time and depth", "flattened", "independent heads"])
def test_the_whole_model_is_causal_along_both_axes(networks, design):
    torch.manual_seed(0)
    model = networks.DESIGNS[design](Config((7,) * 4, 4, size=32, layers=2, depth_layers=2))

    def scores(flat):
        first, later = model(flat.view(1, 3, 4))
        return torch.cat([first[:, :, None], later], 2).flatten(1, 2)

    within = design != "independent heads"
    expected = [list(range(n if within else n - n % 4)) for n in range(12)]
    assert who_sees(scores, torch.randint(7, (1, 12))) == expected


def test_the_temporal_pass_is_as_long_with_any_number_of_codebooks(networks):
    for streams in (2, 17):
        model = networks.Moshi(Config((5,) * streams, 2, size=32, layers=1))
        assert model.context(torch.zeros(2, 6, streams, dtype=torch.long)).shape == (2, 6, 32)


def test_streaming_gives_the_scores_of_the_full_pass(talker, streaming):
    talk, seen = streaming.Conversation(talker, 1, seed=0), []
    sample = talk.sample
    talk.sample = lambda scores: seen.append(scores) or sample(scores)
    for frame in talker.codec.encode(SEVEN):
        talk.step(frame[None])
    grid = torch.stack(talk.steps, 1).clone()
    first, later = talker.model(grid)
    torch.testing.assert_close(torch.stack(seen, 1), later.flatten(1, 2), atol=1e-4, rtol=0)
    assert first.argmax(2).equal(grid[:, :, 0])


def test_the_user_is_heard_as_in_training_and_never_early(talker, streaming):
    grid, codes = streaming.converse(talker, [SEVEN])[0], encode_all(talker.codec, [SEVEN])[0]
    assert grid[2 : 2 + len(codes), 9:].equal(codes)
    cut = torch.cat([SEVEN[: 3 * FRAME], torch.zeros(len(SEVEN) - 3 * FRAME)])
    other = streaming.converse(talker, [cut])[0]
    assert other[:5].equal(grid[:5]) and not other[5].equal(grid[5])


def test_the_pair_counts_are_those_of_the_masks(networks):
    masks = [int(torch.ones(n, n).tril().sum()) for n in (5 * 4, 5, 3)]
    assert networks.attention_pairs(5, 4) == (masks[0], masks[1], 5 * masks[2])


def test_the_chains_bounds_match_its_samples():
    chain = Chain()
    grid = chain.sample(100_000, 2, seed=0)

    def measured(given, token):
        joint = (16 * given + token).bincount(minlength=256).view(16, 16) / len(token)
        return (torch.special.entr(joint).sum() - torch.special.entr(joint.sum(1)).sum()).item()

    bounds = [measured(grid[:, 0, -1], grid[:, 1, k]) for k in range(8)]
    assert bounds == pytest.approx(chain.independent_bounds(), abs=0.01)
    steps = [measured(*pair) for pair in itertools.pairwise(grid[:, 1].T)]
    assert steps == pytest.approx([chain.entropy] * 7, abs=0.01)


def test_a_shifted_copy_is_found_and_shared_silence_is_not():
    pause, known = torch.zeros(1, 8, dtype=torch.long), torch.arange(1, 41).view(5, 8)
    samples = [torch.cat([pause, known]), torch.cat([known + 50, pause])]
    assert nearest_overlap(samples, [torch.cat([known, pause])], pause[0]).tolist() == [100, 0]
