"""The sampler against transformers' own, and the closing project's two ways to reach a model."""

import http.server
import json
import threading
from types import SimpleNamespace

import pytest
import torch
from helpers import solved

from autograder.errors import InputError
from nlpcourse import pretrained
from nlpcourse.confusion import comparison
from nlpcourse.confusion import server as serving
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
def server(monkeypatch):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            running.asked.append((self.path, self.headers["Authorization"], body))
            said = {"choices": [{"message": {"content": f"답변\u2028{len(running.asked)}"}}]}
            status = 403 if len(running.asked) == running.fail_at else 200
            status, said, wait = running.script.pop(0) if running.script else (status, said, None)
            self.send_response(status)
            if wait:
                self.send_header("Retry-After", wait)
            self.end_headers()
            self.wfile.write(json.dumps(said if body["model"] != "odd" else []).encode())

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.asked, running.fail_at, running.script, running.pauses = [], None, [], []
        monkeypatch.setattr(serving, "time", SimpleNamespace(sleep=running.pauses.append))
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


def answering(content, ending="stop"):
    return 200, {"choices": [{"message": {"content": content}, "finish_reason": ending}]}, None


def ask(server, tmp_path, *others, count=1, **parameters):
    models = [*others, Server(server.address, "m", parameters)]
    said = ask_models(models, korean_prompts()[:count], None, tmp_path / "a.jsonl")
    return [each.text for each in said]


def test_a_busy_server_is_asked_again_after_the_pause_that_it_wants(server, tmp_path):
    server.script = [(429, {}, "7"), (503, {}, None), (500, {}, "soon"), answering("네")]
    assert ask(server, tmp_path) == ["네"] and server.pauses == [7, 2, 4]


@pytest.mark.parametrize(
    ("script", "message"),
    [([(500, {}, None)] * 6, "answered 500"), ([(429, {}, "Fri, 1 Jan 2100 0:0:0 GMT")], "pause")],
)
def test_patience_ends_and_the_next_model_is_asked(server, tmp_path, capsys, script, message):
    server.script = [*script, answering("네")]
    assert ask(server, tmp_path, Server(server.address, "busy")) == ["네"]
    assert message in capsys.readouterr().err


def test_null_content_is_asked_again_or_reported_and_never_logged(server, tmp_path, capsys):
    server.script = [answering(None, "length"), *map(answering, [None, "둘", None, None])]
    assert ask(server, tmp_path, count=3) == ["둘"]
    assert "2 of 3 prompts unanswered" in capsys.readouterr().err
    server.script = [answering("<think>Hm.</think>하나"), answering("<think>Let me see")]
    assert ask(server, tmp_path, count=3) == ["하나", "둘"]
    assert "1 never reached an answer" in capsys.readouterr().err


def test_parameters_that_a_server_refuses_are_replaced_and_recorded(server, tmp_path, capsys):
    refusals = ["Unsupported parameter: 'max_tokens'", "'temperature' does not support 0.3"]
    server.script = [(400, {"error": {"message": each}}, None) for each in refusals]
    assert len(ask(server, tmp_path, count=2)) == 2 and len(server.asked) == 4
    assert server.asked[-1][2].keys() == {"model", "messages", "top_p", "max_completion_tokens"}
    assert "m refuses temperature" in capsys.readouterr().err
    assert '"refused": ["max_tokens", "temperature"]' in (tmp_path / "a.jsonl").read_text("utf-8")


def test_a_servers_parameters_can_be_set(server, tmp_path, capsys):
    assert ask(server, tmp_path, temperature=None, max_completion_tokens=9)
    assert server.asked[0][2].keys() == {"model", "messages", "top_p", "max_completion_tokens"}
    assert not ask(server, tmp_path) and "other parameters" in capsys.readouterr().err


def test_a_model_that_crashes_does_not_stop_the_others(server, tmp_path, monkeypatch, capsys):
    def crash(name):
        raise RuntimeError("out of memory")

    monkeypatch.setattr(comparison, "ChatModel", crash)
    assert len(ask(server, tmp_path, "huge")) == 1
    assert "huge is skipped. It failed with RuntimeError: out of memory" in capsys.readouterr().err


def tiny_config(library, kind):
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    text = {**sizes, "vocab_size": 30, "num_hidden_layers": 2, "num_key_value_heads": 1}
    text |= {"initializer_range": 0.5, "tie_word_embeddings": False}
    if kind == "gemma3":
        vision = {**sizes, "num_hidden_layers": 1, "image_size": 8, "patch_size": 4}
        text |= {"head_dim": 8}
        return library.Gemma3Config(text_config=text, vision_config=vision, mm_tokens_per_image=4)
    if kind == "lfm2":
        return library.Lfm2Config(**text, layer_types=["conv", "full_attention"])
    linear = {f"linear_{part}_head_dim": 4 for part in ("key", "value")}
    linear |= {f"linear_num_{part}_heads": 2 for part in ("key", "value")}
    layers = ["linear_attention", "full_attention"]
    return library.Qwen3_5TextConfig(**text, **linear, layer_types=layers)


@pytest.mark.parametrize("kind", ["gemma3", "qwen3_5", "lfm2"])
def test_multimodal_and_hybrid_models_go_on_after_one_reply_ends(kind):
    library = pytest.importorskip("transformers")
    torch.manual_seed(0)
    model = ChatModel.__new__(ChatModel)
    model.network = library.AutoModelForCausalLM.from_config(tiny_config(library, kind)).eval()
    prompts = torch.tensor([[5, 6, 7, 8], [0, 0, 9, 10]])
    model.device, model.ends = torch.device("cpu"), {-1}
    model._encode = lambda _: {"input_ids": prompts, "attention_mask": (prompts > 0).long()}
    seen = []

    def choose(scores):
        seen.append(scores[-1])
        return torch.tensor([-1, 12] if len(seen) == 2 else [12] * len(scores))

    assert model._write([[], []], choose, 4) == [[12], [12] * 4]
    with torch.no_grad():
        alone = model.network(input_ids=torch.tensor([[9, 10, 12, 12, 12]])).logits[0, 1:]
    torch.testing.assert_close(torch.stack(seen), alone, atol=1e-3, rtol=1e-3)
