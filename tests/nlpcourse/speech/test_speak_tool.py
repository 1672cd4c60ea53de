"""`nlpcourse speak`, and sound files as people record them."""

import unicodedata

import numpy as np
import pytest
import soundfile
import torch
from helpers import answered, cli, stub

from autograder.disk.writing import write_atomically
from autograder.errors import InputError
from autograder.notebook.ipynb import notebook_text
from nlpcourse.speech import RATE, recordings, synthesiser
from nlpcourse.speech.audio import read_audio, resample, tidied
from nlpcourse.speech.recordings import read_folder
from nlpcourse.speech.tool import words_to_say

WAVE, DIGITS = tidied(synthesiser.say("1", "bass", 0)), list("0123456789")


def record(path, wave=WAVE, rate=RATE, channels=1, subtype=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = np.tile(resample(wave, RATE, rate).numpy()[:, None], channels)
    soundfile.write(path, samples, rate, subtype)
    return path


@pytest.mark.parametrize(
    ("name", "rate", "channels", "subtype"),
    [
        ("a.wav", 44_100, 2, "PCM_16"),
        ("A.WAV", 48_000, 6, "PCM_24"),
        ("a.wav", 11_025, 1, "PCM_U8"),
        ("a.wav", 96_000, 2, "FLOAT"),
        ("a.wav", 8000, 1, "ULAW"),
        ("소리.flac", 22_050, 2, None),
    ],
)
def test_any_format_reads_as_the_same_sound(tmp_path, name, rate, channels, subtype):
    read = read_audio(record(tmp_path / name, WAVE, rate, channels, subtype))
    assert abs(len(read) - len(WAVE)) <= 1
    assert (read[: len(WAVE) - 1] - WAVE[:-1]).norm() < 0.1 * WAVE.norm()


@pytest.mark.parametrize("content", [b"", b"hello", b"RIFF\0\0\0\0WAVEfmt "])
def test_a_file_that_is_not_audio_is_named(tmp_path, content):
    write_atomically(tmp_path / "7_1.wav", content)
    with pytest.raises(InputError, match=r"7_1\.wav is not audio"):
        read_folder(tmp_path)


def test_a_long_recording_is_refused(tmp_path):
    with pytest.raises(InputError, match="limit of 60 seconds"):
        read_audio(record(tmp_path / "a.wav", torch.zeros(61 * RATE)))
    with pytest.raises(InputError, match="over 3 seconds"):
        read_folder(record(tmp_path / "b" / "a.wav", WAVE.repeat(12)).parent)


def test_labels_come_from_names_or_folders(tmp_path, capsys):
    for name in ("Yes_1", "yes_low_2", unicodedata.normalize("NFD", "네")):
        record(tmp_path / "flat" / "unzipped" / f"{name}.wav")
    record(tmp_path / "flat" / "unzipped" / "no_1.wav", torch.zeros(900))
    write_atomically(tmp_path / "flat" / "unzipped" / "._yes_1.wav", b"resource fork")
    clips = read_folder(tmp_path / "flat")
    assert (clips.words, clips.voices) == (["yes", "네"], ["", "low"])
    assert "silent, such as no_1.wav" in capsys.readouterr().err
    for word in ("up", "down"):
        record(tmp_path / "nested" / word / "take 1.wav")
    assert read_folder(tmp_path / "nested").words == ["down", "up"]


def test_text_becomes_words():
    assert words_to_say(" 42 Seven ７", DIGITS) == list("4277")
    assert words_to_say("10 21", ["one", "two", "10"]) == ["10", "two", "one"]
    for text, message in [("4.5", "can't say '4.5'"), ("", "nothing"), ("1" * 201, "limit is 200")]:
        with pytest.raises(InputError, match=message):
            words_to_say(text, DIGITS)


def test_the_command_repeats_for_a_seed_and_learns_from_a_folder(tmp_path):
    record(tmp_path / "mine" / "yes_1.wav", rate=44_100, channels=2)
    record(tmp_path / "mine" / "no_1.wav", WAVE[900:1000])  # shorter than a frame

    def spoken(*options):
        cli("speak", "yes no", "--train", tmp_path / "mine", "--out", tmp_path / "a.wav", *options)
        return read_audio(tmp_path / "a.wav")

    first = spoken()
    assert (
        first.abs().max() > 0.01 and spoken().equal(first) and not spoken("--seed", 1).equal(first)
    )
    with pytest.raises(InputError, match="among the recordings"):
        cli("speak", "yes", "--train", tmp_path / "mine", "--out", tmp_path / "mine" / "yes_1.wav")


def test_from_refuses_an_unfinished_answer(tmp_path):
    lesson = "05_moshi/1_speech_tokens"
    notebook = answered(lesson, rvq_decode=stub(lesson, "rvq_decode"))
    write_atomically(tmp_path / "1_speech_tokens.ipynb", notebook_text(notebook))
    with pytest.raises(InputError, match="don't pass yet: rvq_decode"):
        cli("speak", "7", "--out", tmp_path / "a.wav", "--from", tmp_path)
    assert not (tmp_path / "a.wav").exists()


def folder_of(tmp_path, names):
    for name in names.split():
        record(tmp_path / f"{name}.wav", WAVE[:2000])
    return tmp_path


@pytest.mark.parametrize(
    ("names", "options", "words", "voices"),
    [
        ("41/4_41_0 41/5_41_0 07/4_07_0", {}, "4 5", "07 41"),
        ("41/4_41_0 41/5_41_0 07/4_07_0", {"text": "41"}, "4 5", "07 41"),
        ("41/4_0 41/1_0 07/4_0", {"text": "41"}, "1 4", "07 41"),
        ("4/41_4_0 5/41_5_0 4/07_4_0", {}, "4 5", None),
        ("ann/yes_1 ann/no_1 bo/yes_1", {"text": "yes"}, "no yes", "ann bo"),
        ("yes/ann_1 no/ann_1 yes/bo_1", {"text": "yes"}, "no yes", ""),
        ("yes/1 yes/2 no/1", {"text": "1"}, "no yes", ""),
        ("train/7_ann_0 test/8_bo_0", {}, "7 8", "ann bo"),
        ("yes/0a7c_nohash_0 yes/1b2d_nohash_0 _background_noise_/tap", {}, "yes", None),
        ("ann_yes_1 ann_no_1", {"word_from": "name:2"}, "no yes", ""),
        ("ann_yes ann_no", {"word_from": "name:-1"}, "no yes", ""),
        ("yes/ann/1 no/bo/1", {"word_from": "folder:2"}, "no yes", "ann bo"),
        ("41/4_41_0 07/4_07_0", {"word_from": "folder"}, "07 41", None),
    ],
)
def test_the_word_is_found_and_named(tmp_path, capsys, names, options, words, voices):
    clips = read_folder(folder_of(tmp_path, names), **options)
    assert clips.words == words.split() and voices in (None, " ".join(clips.voices))
    assert ", ".join(map(repr, words.split())) in capsys.readouterr().err


def test_speakers_that_could_be_words_are_refused(tmp_path):
    folder = folder_of(tmp_path, "ann/yes_ann_1 ann/no_ann_1 bo/yes_bo_1")
    with pytest.raises(InputError, match="--word-from folder or --word-from name"):
        read_folder(folder)
    for place, message in [("left", "must be `folder`"), ("name:9", "one word")]:
        with pytest.raises(InputError, match=message):
            read_folder(folder, place)


def test_other_audio_is_read_and_what_is_left_out_is_named(tmp_path, capsys):
    for name, kind in [("a.au", "AU"), ("b.caf", "CAF"), ("c.sph", "NIST"), ("d", "W64")]:
        soundfile.write(tmp_path / name, WAVE.numpy(), RATE, format=kind)
    soundfile.write(tmp_path / "e.opus", WAVE.numpy(), RATE, "OPUS", format="OGG")
    for name in ("README", "f.raw", "yes_1.m4a"):
        write_atomically(tmp_path / name, b"\0\0\0 ftypM4A " * 9)
    assert read_folder(tmp_path).words == list("abcde")
    assert "'f.raw', 'yes_1.m4a', 'README'" in capsys.readouterr().err


def test_a_corpus_over_the_limit_can_be_sampled_across_its_speakers(tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "MAX_CLIPS", 4)
    folder = folder_of(tmp_path, " ".join(f"{w}_{v}_{n}" for w in "47" for v in "ab" for n in "01"))
    with pytest.raises(InputError, match="--per-word 2"):
        read_folder(folder)
    clips = read_folder(folder, per_word=2)
    assert [clip.word + clip.voice for clip in clips] == ["4a", "4b", "7a", "7b"]
