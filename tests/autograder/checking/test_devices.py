"""`any_device=True` objects to what a GPU would refuse, and to nothing that it would take."""

import pytest
from helpers import SOLUTIONS, code

from autograder.authoring.record import observe
from autograder.checking.judge import judge
from autograder.notebook.cells import exercises, visible_keys
from autograder.running.loader import load, run_test

TEST = "with check('f', any_device=True) as case:\n    case.call('a', f, torch.ones(3))"


def fault(body):
    names = load({"cells": [code(f"import torch\ndef f(x):\n    {body}")]})
    observed = run_test(TEST, names, seed=0)
    assert observed["values"][0]["type"] != "raised"
    return observed["stopped"]


@pytest.mark.parametrize(
    "body",
    [
        "return torch.ones(3, 3).tril().bool()",
        "return x + torch.arange(3)",
        "return x < torch.arange(x.sum())[None].to(torch.float32)",
        "return torch.cat([x, torch.tensor([0.0])])",
        "return torch.nn.Embedding(3, 2)(torch.arange(3))",
        "return torch.ones(3)[x.long()].to(x.device)",
        "return x.gather(0, torch.zeros(1).long())",
        "out = torch.zeros(3); out[:] = x; return out, 1",
        "return x.masked_fill(torch.ones(1).bool().expand_as(x), 0)",
    ],
)
def test_a_tensor_left_on_the_cpu_is_named(body):
    assert fault(body) == {"type": "device", "origin": f"in f, at `{body}`"}


@pytest.mark.parametrize(
    "body",
    [
        "return x + torch.arange(3, device=x.device)",
        "return x + (2 * torch.arange(3)).to(x.device)",
        "return x + torch.ones(3).to(x) + torch.ones(3).type_as(x)",
        "return x.new_zeros(3) + torch.ones_like(x) + torch.as_tensor(x)",
        "return x[torch.arange(3)]",
        "return x / torch.tensor(2.0).sqrt()",
        "return x * torch.ones(3).sum().item()",
        "return torch.nn.Linear(3, 1)(x)",
    ],
)
def test_what_a_gpu_takes_passes(body):
    assert fault(body) is None


def test_the_message_on_a_real_exercise():
    lesson = SOLUTIONS["04_transformer/1_self_attention"]
    exercise, visible = exercises(lesson)["causal_mask"], visible_keys(lesson)
    answer, key = (
        exercise.answer["source"].replace(", device=tokens.device", ""),
        visible["keys"]["causal_mask"],
    )
    observed = observe(lesson, exercise, exercise.tests[0], key["seed"], answer)
    verdict = judge("causal_mask", observed, key, visible["defines"])
    assert verdict.status == "failed" and "would fail on a GPU" in verdict.message
    assert "places = torch.arange(" in verdict.message
