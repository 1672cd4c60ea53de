"""What a check says in a learner's kernel."""

import json
import warnings

import pytest
import torch
from helpers import LEARNER, START, answered, cell_of, mistaken, stub
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.checking.checks import CheckFailed, NotDoneYet
from autograder.checking.describe import describe, difference
from autograder.checking.values import plain, same
from autograder.errors import InputError
from autograder.notebook.cells import is_run, role
from autograder.running.loader import SkipCell
from nlpcourse import work

NEURAL = "01_parsing/3_neural"


class Kernel:
    def __init__(self, notebook):
        self.notebook, self.names = notebook, {"__name__": "__main__"}
        for cell in notebook["cells"]:
            if is_run(cell) or role(cell) == "setup":
                self.run(cell["source"])

    def run(self, source):
        exec(compile(source, "<cell>", "exec"), self.names)

    def check(self, name):
        self.run(cell_of(self.notebook, f"{name}-check")["source"])

    def failure(self, name):
        with pytest.raises(AssertionError) as caught:
            self.check(name)
        assert caught.value._render_traceback_() == [str(caught.value)]
        return caught.value


def test_a_blank_is_not_done_yet():
    error = Kernel(LEARNER[START]).failure("masked_mean")
    assert type(error) is NotDoneYet and str(error) == "masked_mean: not done yet."


def test_an_answer_cell_that_was_not_run_is_named():
    kernel = Kernel(answered(START, masked_mean=""))
    assert "Run your answer's cell first" in str(kernel.failure("masked_mean"))


def test_a_check_before_the_first_cell_says_so():
    with pytest.raises(InputError, match="first cell"):
        exec("from autograder import check\ncheck('x')", {})


def test_an_unknown_mistake_shows_input_expected_and_got():
    answer = "def masked_mean(values, mask):\n    return values.sum()"
    message = str(Kernel(answered(START, masked_mean=answer)).failure("masked_mean"))
    assert "Hint" not in message
    assert "tensor([[1.0, 2.0, 3.0], [6.0, 9.0, 9.0]])" in message
    assert "expected: tensor(3.0)" in message and "got:      tensor(30.0)" in message


def test_a_warning_is_neither_a_failure_nor_on_stderr(capsys):
    answer = """import sys, warnings
def masked_mean(values, mask):
    warnings.warn("careful"); print("noise", file=sys.stderr)
    return values[mask].mean()"""
    kernel = Kernel(answered(START, masked_mean=answer))
    with warnings.catch_warnings(action="error"):
        kernel.check("masked_mean")
    printed = capsys.readouterr()
    assert "✓ masked_mean" in printed.out and printed.err == ""


def test_a_failure_caused_by_a_blank_exercise_names_it():
    kernel = Kernel(answered(NEURAL, outer_children=stub(NEURAL, "outer_children")))
    error = kernel.failure("context_words")
    assert type(error) is CheckFailed and "needs outer_children" in str(error)


def test_a_failure_caused_by_a_wrong_exercise_names_it():
    wrong = mistaken(NEURAL, "outer_children", "sides-ignored")
    kernel = Kernel(answered(NEURAL, outer_children=wrong))
    kernel.failure("outer_children")
    assert "It uses outer_children, whose own check fails" in str(kernel.failure("context_words"))


def test_an_experiment_uses_the_learners_work_once_it_passes(capsys):
    kernel = Kernel(answered(START, pick_scores=stub(START, "pick_scores")))
    kernel.check("masked_mean")
    kernel.run("mine = my_work('masked_mean', 'pick_scores')")
    assert "No passing check yet for pick_scores" in capsys.readouterr().err
    mine = kernel.names["mine"]
    assert mine.masked_mean is kernel.names["masked_mean"]
    assert mine.pick_scores(torch.ones(1, 1, 2), torch.zeros(1, 1).long()).tolist() == [[1]]
    assert type(kernel.failure("pick_scores")) is NotDoneYet  # the stand-in earns nothing


def test_without_solutions_an_experiment_shows_its_recorded_result(monkeypatch):
    shown = []
    monkeypatch.setattr(work, "_reference", lambda lesson: None)
    monkeypatch.setattr("nlpcourse.results.display", lambda page: shown.append(page.data))
    with pytest.raises(SkipCell):
        Kernel(LEARNER[NEURAL]).run("my_work('dense_scorer', recorded='parsers_test')")
    assert "Recorded: UD English-EWT" in shown[0] and "BiLSTM" in shown[0]


@pytest.mark.parametrize(
    ("expected", "got"),
    [
        (torch.zeros(2, 3), torch.zeros(1, 3)),
        (torch.zeros(2, 3), torch.zeros(3, 2)),
        (torch.ones(2).bool(), torch.ones(2)),
        (torch.ones(2), [1.0, 1.0]),
        (1.0, float("nan")),
        (float("-inf"), -1e30),
        (False, None),
        (10**6, 10**6 + 1),
        ({"a": 1}, {"a": 1, "b": 0}),
    ],
)
def test_near_things_differ(expected, got):
    assert same(plain(expected), plain(expected))
    assert not same(plain(expected), plain(got))


KEYS = st.sampled_from(["type", "items", "shape", "kind", "name", "fields", "detail", "names"])
ANY_JSON = st.recursive(
    st.none()
    | st.integers()
    | st.floats()
    | st.sampled_from(["tensor", "record", "raised", "set"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
    max_leaves=12,
)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(ANY_JSON)
def test_whatever_a_process_sends_can_be_compared_and_shown(sent):
    for expected in map(plain, [torch.tensor([[0.123, 4.5]]), ["x", 2.5], {"a", "b"}]):
        assert not same(expected, json.loads(json.dumps(sent)))
        assert 0 < len(describe(sent)) <= 400
        assert isinstance(difference(expected, sent, 1e-4), str | None)
