"""Finding the model's words in other tools' logs, in turns and in workbooks."""

import gzip
import json

import openpyxl
import pytest

from autograder.disk.tables import as_csv
from autograder.disk.writing import write_atomically
from autograder.errors import InputError
from nlpcourse.confusion import workbooks
from nlpcourse.confusion.files import Choices, read_and_describe
from nlpcourse.confusion.reasoning import final_answer

SAID, GOLD, THOUGHT = "봄에는 꽃이 많이 핍니다.", "Flowers bloom in spring.", "I should use Korean."
ASKED, REPLY = (
    {"role": "user", "content": "What of spring?"},
    {"role": "assistant", "content": SAID},
)
CHAT = {"model": "m", "choices": [{"index": 0, "message": {**REPLY, "reasoning_content": THOUGHT}}]}
BLOCKS = [{"type": "thinking", "thinking": THOUGHT}, {"type": "text", "text": SAID}]
CLAUDE = {"type": "message", "role": "assistant", "model": "m", "content": BLOCKS}
PARTS = [{"text": THOUGHT, "thought": True}, {"text": SAID[:5]}, {"text": SAID[5:]}]
GEMINI = {"candidates": [{"content": {"role": "model", "parts": PARTS}}], "modelVersion": "m"}
OUTPUT = [
    {"type": "reasoning", "content": [{"type": "reasoning_text", "text": THOUGHT}]},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": SAID}]},
]
SAMPLE = {"doc_id": 0, "doc": {"answer": GOLD}, "target": GOLD, "resps": [[SAID]]}
SHAREGPT = [{"from": "human", "value": GOLD}, {"from": "gpt", "value": SAID}]


def lines(*records):
    return "\n".join(map(json.dumps, records))


@pytest.fixture
def read(tmp_path):
    def read(content, language="ko", **choices):
        write_atomically(tmp_path / "m.log", content)
        found, facts = read_and_describe(tmp_path / "m.log", language, Choices(**choices))
        read.facts, read.found = "; ".join(facts), found
        return [each.text for each in found]

    return read


LOGS = {
    "OpenAI chat": lines(CHAT),
    "OpenAI batch": lines(
        {"custom_id": "a", "response": {"status_code": 200, "body": CHAT}, "error": None},
        {"custom_id": "b", "response": None, "error": {"code": "batch_expired"}},
        {"custom_id": "c", "response": {"status_code": 400, "body": {"error": {"message": GOLD}}}},
    ),
    "OpenAI responses": lines({"output": OUTPUT, "text": {"format": {"type": "text"}}}),
    "OpenAI completions": lines({"choices": [{"text": SAID, "finish_reason": "stop"}]}),
    "OpenAI Evals": lines(
        {"spec": {}},
        {"type": "sampling", "data": {"prompt": GOLD, "sampled": [SAID]}},
        {"type": "match", "data": {"expected": GOLD, "sampled": SAID}},
    ),
    "Anthropic": lines(CLAUDE),
    "Anthropic batch": lines(
        {"result": {"type": "errored", "error": {"message": GOLD}}},
        {"result": {"type": "succeeded", "message": CLAUDE}},
    ),
    "Gemini": json.dumps(GEMINI, indent=1),
    "Gemini batch": lines({"request": {"contents": [ASKED]}, "response": GEMINI}),
    "Ollama chat": lines({"message": {**REPLY, "thinking": THOUGHT}, "done": True}),
    "Ollama generate": lines({"response": SAID, "thinking": THOUGHT, "done": True}),
    "lm-eval": lines(*({**SAMPLE, "filtered_resps": ["B"], "filter": f} for f in "ab")),
    "Inspect": lines({"samples": [{"target": GOLD, "messages": [ASKED, REPLY], "output": CHAT}]}),
    "promptfoo": lines({"results": {"results": [{"response": {"output": SAID}}]}}),
    "HELM": lines(
        {"request_states": [{"result": {"completions": [{"text": SAID, "tokens": []}]}}]}
    ),
    "OpenCompass": json.dumps({"0": {"prediction": SAID, "gold": GOLD}}, indent=4),
    "MT-Bench": lines({"model_id": "m", "choices": [{"index": 0, "turns": [SAID]}]}),
    "Arena-Hard": lines({"messages": [ASKED, {"role": "assistant", "content": {"answer": SAID}}]}),
    "pandas": lines({"prompt": {"0": GOLD}, "completion": {"0": SAID}}),
    "messages": lines({"messages": [ASKED, {**REPLY, "content": GOLD}, ASKED, REPLY]}),
    "messages beside gold": lines({"messages": [ASKED, REPLY], "answer": GOLD}),
    "messages as the prompt": lines(
        {"messages": [{**REPLY, "content": GOLD}, ASKED], "answer": SAID}
    ),
    "bare turns": lines([ASKED, REPLY]),
    "a turn on each line": lines(ASKED, REPLY),
    "ShareGPT": json.dumps([{"conversations": SHAREGPT}]),
    "turns as JSON in a cell": as_csv([["id", "dialogue"], ["1", json.dumps(SHAREGPT)]]),
    "turns as NumPy writes them": as_csv([["messages"], [f"[{ASKED}\n {REPLY}]"]]),
    "gzip": gzip.compress(lines(CHAT).encode()),
    "spaces after commas": f'model,language,completion\nm, ko, "{SAID}"\n',
    "spaces and no quotes": f"model, completion\nm, {SAID}\n",
    "a cell like a heading": as_csv([["kind", "gpt4_output"], ["text", SAID]]),
    "a row that lacks its prediction": lines({"pred": SAID, "answer": GOLD}, {"answer": GOLD}),
    "an extracted choice": lines({"response": SAID, "prediction": "B"}),
    "an answer beside its reference": lines({"answer": SAID, "reference_output": GOLD}),
    "an answer beside a date": lines({"answer": SAID, "generated_at": "1 May 2026"}),
    **{
        f"{name} beside {gold}": as_csv([[gold, name], [GOLD, SAID]])
        for name in ("prediction", "generated_text", "Model Answer", "gpt4_output")
        for gold in ("answer", "text", "label")
    },
}


@pytest.mark.parametrize("name", LOGS)
def test_only_the_models_answer_is_read(read, name):
    assert read(LOGS[name]) == [SAID] and read.found[0].model == "m"


def test_what_is_left_out_is_counted(read):
    read(LOGS["OpenAI batch"])
    assert "2 with no response" in read.facts and "'response.body.model'" in read.facts
    read(LOGS["messages"])
    assert "1 of the model's earlier turns" in read.facts
    assert read(LOGS["messages"], all_turns=True) == [GOLD, SAID]


def test_the_user_can_say_otherwise(read):
    assert read(LOGS["lm-eval"], column="doc.answer") == [GOLD]
    assert read(LOGS["OpenAI chat"], column="choices[0].message.reasoning_content") == [THOUGHT]
    assert read(LOGS["turns as JSON in a cell"], column="Dialogue.-2.value") == [GOLD]
    read(
        f"who;Tongue;said\nx;fr;{SAID}", column="said", language_column="tongue", model_column="who"
    )
    assert read.found[0][:3] == (SAID, "fr", "x")
    assert read(lines({"text": f"a</think>{SAID}"}), keep_reasoning=True) == [f"a</think>{SAID}"]


def test_cells_and_rows_that_were_read_before_are_read_alike(read):
    assert read('completion,language\n a,ko\n" ""b""",ko\n') == [" a", ' "b"']
    assert read('completion,language\n"{""answer"": ""a""}",ko') == ['{"answer": "a"}']
    assert read(lines({"completion": None}, {"response": 4}, {"text": "a"})) == ["", "4", "a"]
    assert read('model, completion\nm, "a, b"') == ["a, b"]


@pytest.mark.parametrize(
    ("content", "choices", "message"),
    [
        (lines({"output": GOLD, "prediction": SAID}), {}, "'output', 'prediction'.*--column"),
        (lines({"response_a": GOLD, "response_b": SAID}), {}, "Choose one with --column"),
        (lines({"answer": GOLD, "result": SAID}), {}, "Choose one with --column"),
        (lines({"answer": GOLD, "prediction": "B"}), {}, "Choose one with --column"),
        (lines({"turns": [GOLD], "choices": ["a b"]}), {}, "no `completion` column. It has"),
        (lines({**SAMPLE, "resps": [[["-1.5", "False"]]]}), {}, "likelihoods"),
        (lines({"text": f"<think>{THOUGHT}"}), {}, "no completions.*1 with reasoning and no"),
        (lines({"completion": {"a": SAID}}), {}, "--column with a path"),
        (lines(CHAT), {"column": "choices.1"}, "no column 'choices.1'"),
        ('[\n{"text": "a"},\n{"text": a}\n]', {}, "line 3: this is not JSON"),
        ('```json\n{"text": "a"}\n```', {}, "line 1: this is not JSON"),
        ("[" * 100_000, {}, "not JSON"),
    ],
    ids=range(12),
)
def test_what_is_ambiguous_is_refused(read, content, choices, message):
    with pytest.raises(InputError, match=message):
        read(content, **choices)


@pytest.mark.parametrize(
    "form",
    [
        "<think>\n{}\n</think>\n\n{}",
        "{}\n</think>\n\n{}",
        "<thinking>{}</thinking>\n<answer>{}</answer>",
        "[THINK]{}[/THINK]{}",
        "◁think▷{}◁/think▷{}",
        "<|START_THINKING|>{}<|END_THINKING|><|START_RESPONSE|>{}<|END_RESPONSE|>",
        "<|channel>thought\n{}<channel|>{}",
        "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}",
        "<|channel|>analysis<|message|>{}<|end|>{}",
        "analysis{}assistantfinal{}",
    ],
)
def test_reasoning_is_set_aside(form):
    assert final_answer(form.format(THOUGHT, SAID)) == SAID
    if not form.startswith("{}"):
        assert final_answer(form.partition("{}")[0] + THOUGHT) is None


@pytest.mark.parametrize(
    "text",
    [" a <b>c</b> ", "Use <think> and </think>.", "End with `</think>`.", "```\n<think>\n```"],
)
def test_an_answer_about_tags_is_kept(text):
    assert final_answer(text) == text


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    return (tmp_path / "book.xlsx").read_bytes()


def test_a_workbook(read, tmp_path):
    rows = [["Our run,\nin May"], [], [None, "Response", "Lang"], [None, "a_x000D_\nb", "ko"], []]
    content = workbook(tmp_path, notes=[["by", "me"]], run=[*rows, [None, 4, "fr"]])
    assert read(content, None) == ["a\nb", "4"] and "the sheet 'run'" in read.facts
    with pytest.raises(InputError, match="sheet 'run', row 6: The language 'x'"):
        read(workbook(tmp_path, run=[*rows, [None, "c", "x"]]))


def test_several_sheets_must_be_chosen_and_size_is_limited(read, tmp_path, monkeypatch):
    content = workbook(tmp_path, a=[["text"], [SAID]], b=[["text"], [GOLD]])
    with pytest.raises(InputError, match=r"sheets 'a', 'b'\. Choose with --sheet"):
        read(content)
    assert read(content, sheets=["b"]) == [GOLD]
    assert read(content, sheets=["a", "b"]) and [each.model for each in read.found] == ["a", "b"]
    with pytest.raises(InputError, match="no sheet 'c'"):
        read(content, sheets=["c"])
    for limit in ("MAX_CELLS", "MAX_WORKBOOK_BYTES"):
        with monkeypatch.context() as patch, pytest.raises(InputError, match="over the limit"):
            patch.setattr(workbooks, limit, 3)
            read(content)
