"""The sampler against transformers' own, and the closing project's two ways to reach a model."""

import http.server
import json
import threading

import pytest
import torch
from helpers import solved

from autograder.errors import InputError
from nlpcourse import pretrained
from nlpcourse.confusion.comparison import ask_models
from nlpcourse.confusion.files import read_completions
from nlpcourse.confusion.generation import SMALL_MODEL, ChatModel
from nlpcourse.confusion.prompts import korean_prompts
from nlpcourse.confusion.server import Server

sampling, cures = solved("06_confusion/2_sampling"), solved("06_confusion/3_cures")


def test_the_distribution_equals_that_of_transformers(sampling):
    library = pytest.importorskip("transformers")
    scores = 3 * torch.randn(20, 50, generator=torch.Generator().manual_seed(0))
    for temperature, p in [(0.3, 0.75), (1.5, 0.9), (1.0, 0.2)]:
        warmed = library.TemperatureLogitsWarper(temperature)(None, scores)
        expected = library.TopPLogitsWarper(p)(None, warmed).softmax(1)
        probs = sampling.with_temperature(scores, temperature)
        torch.testing.assert_close(sampling.top_p(probs, p), expected)
        assert sampling.nucleus_size(probs, p).tolist() == (expected > 0).sum(1).tolist()
        spread = torch.distributions.Categorical(expected).entropy()
        torch.testing.assert_close(sampling.entropy(expected), spread)


def test_evenly_spread_darts_give_the_probabilities(sampling):
    probs, darts = torch.tensor([0.1, 0, 0.6, 0.3]), (torch.arange(1000) + 0.5) / 1000
    assert sampling.draw_tokens(probs.expand(1000, 4), darts).bincount().tolist() == [
        100,
        0,
        600,
        300,
    ]


def test_quantising_equals_torchs(cures):
    weights = torch.randn(5, 30, generator=torch.Generator().manual_seed(0))
    steps, zeros = weights.abs().amax(1) / 7, torch.zeros(5, dtype=torch.int32)
    expected = torch.fake_quantize_per_channel_affine(weights, steps, zeros, 0, -7, 7)
    torch.testing.assert_close(cures.quantise(weights, 4), expected)


def test_greedy_replies_in_a_batch_equal_transformers_one_by_one(sampling):
    try:
        model = ChatModel(SMALL_MODEL)
    except pretrained.ModelUnavailable as error:
        pytest.skip(str(error))
    chats = [
        sampling.few_shot_chat([], q) for q in ("Say only: hello", "Why is the sky blue by day?")
    ]
    for chat, reply in zip(chats, model.reply(chats, sampling.sample, 0, limit=14), strict=True):
        prompt = model._encode([chat])
        written = model.network.generate(**prompt, do_sample=False, max_new_tokens=14)
        assert reply.text == model.text(written[0, prompt["input_ids"].shape[1] :].tolist())


@pytest.fixture
def server():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            running.asked.append((self.path, self.headers["Authorization"], body))
            self.send_response(500 if len(running.asked) == running.fail_at else 200)
            self.end_headers()
            said = {"choices": [{"message": {"content": f"답변\u2028{len(running.asked)}"}}]}
            self.wfile.write(json.dumps(said if body["model"] != "odd" else []).encode())

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.asked, running.fail_at = [], None
        running.address = f"http://127.0.0.1:{running.server_port}/v1"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def test_a_server_that_fails_loses_nothing_and_is_not_asked_twice(
    server, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("NLPCOURSE_API_KEY", "mine")
    models, prompts, log = [Server(server.address, "m")], korean_prompts()[:4], tmp_path / "a.jsonl"
    server.fail_at = 3
    assert len(ask_models(models, prompts, None, log)) == 2
    assert "m is skipped" in capsys.readouterr().err
    said = ask_models(models, prompts, None, log)
    assert [each.text[-1] for each in said] == list("1245") and read_completions(log) == said
    path, key, body = server.asked[0]
    assert (path, key) == ("/v1/chat/completions", "Bearer mine")
    assert (body["messages"][0]["content"], body["top_p"]) == (prompts[0].text, 0.75)
    with pytest.raises(InputError, match="other settings"):
        ask_models(models, prompts, None, log, temperature=1)


def test_models_that_cannot_be_had_are_skipped_with_a_reason(server, tmp_path, capsys):
    models = [str(tmp_path), Server(server.address, "odd"), Server("localhost", "bare")]
    assert ask_models(models, korean_prompts()[:1], None, tmp_path / "a.jsonl") == []
    said = capsys.readouterr().err
    assert said.count("is skipped") == 3 and "as a chat server does" in said and "http://" in said
