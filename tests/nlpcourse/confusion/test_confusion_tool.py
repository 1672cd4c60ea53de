"""`nlpcourse confusion`: the published rates, files as people save them, and what it adds."""

import csv
import io
import json
import os
from pathlib import Path

import pandas as pd
import pytest
from helpers import answered, cli, mistaken, solved

from autograder.disk.writing import write_atomically
from autograder.errors import InputError
from autograder.notebook.ipynb import notebook_text
from nlpcourse import corpora
from nlpcourse.confusion import Completion, files, languages, report
from nlpcourse.confusion.data import CORPUS
from nlpcourse.confusion.files import read_completions
from nlpcourse.confusion.scoring import KEYS, Scorer
from nlpcourse.confusion.strict import strict_errors
from nlpcourse.confusion.tool import score_files
from nlpcourse.support import extras

LESSON = "06_confusion/1_measuring"
lesson = solved(LESSON)
KOREAN = "도서관은 매일 아침 아홉 시에 문을 엽니다."
TEXTS = [
    f'{KOREAN}\n{KOREAN}; "네", 그렇습니다',
    f"{KOREAN}\nIt is closed on all public holidays.",
    "도서관은 매일 morning 아홉 시에 문을 엽니다.",
    "네.",
    "",
]


def table(header=("completion", "language"), language="ko", **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(
        [header, *([t, language] for t in TEXTS)]
    )
    return text.getvalue()


def saved(tmp_path, content, name="답변.csv"):
    write_atomically(tmp_path / name, content)
    return tmp_path / name


JSON_ROWS = [{"Response": text, "lang": "ko"} for text in TEXTS]
SAVED_AS = {
    "plain": table(),
    "bom": table().encode("utf-8-sig"),
    "utf-16 with tabs": table(delimiter="\t").encode("utf-16"),
    "semicolons": "sep=;\r\n" + table(delimiter=";"),
    "header case": table((" Completion", "LANGUAGE ")),
    "title and empty rows": "Our text, in 2026,\r\n,\r\n" + table() + ",\r\n\r\n",
    "crlf in cells": table(lineterminator="\n").replace("\n", "\r\n"),
    "old mac": table(lineterminator="\n").replace("\n", "\r"),
    "repeated header": table() + "completion,language\r\n",
    "json lines": "\n\n".join(map(json.dumps, JSON_ROWS)),
    "json array": json.dumps(JSON_ROWS, indent=1),
    **{code: table(language=code) for code in ("KO", "ko-KR", "ko_KR", "Korean", "한국어")},
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(name, tmp_path):
    read = read_completions(saved(tmp_path, SAVED_AS[name]))
    assert read == [Completion(text, "ko", "답변", "unnamed", "unnamed") for text in TEXTS]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table(language="Klingon"), "line 2: The language 'Klingon' is unknown"),
        (table(("reply", "language")), "no `completion` column"),
        (table(("completion", "tongue")), "no `language`"),
        (table(("completion", "Completion")), "two columns"),
        ("completion,language\n", "no completions"),
        ("completion,language\na, b,ko\n", "line 2: 3 cells"),
        ('completion,language\n"never closed,ko\nmore,ko\n', "line 2: .*quote"),
        ('{"completion": "a", "language": "ko"}\n{"comp', "line 2: this is not JSON"),
        ('{"prompt": "a", "language": "ko"}', "no `completion`"),
        (table().encode("cp949"), "not UTF-8"),
        (b"PK\x03\x04", "workbook"),
        (f"completion,language\n{'a' * 100_001},ko", "limit of 100,000"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_bad_input_is_named(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_completions(saved(tmp_path, content))


def test_a_huge_file_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        read_completions(saved(tmp_path, table()))


def test_the_command_writes_rates_and_a_report(tmp_path):
    source, words = saved(tmp_path, table(("completion", "notes"))), saved(tmp_path, "morning", "w")
    out, html = tmp_path / "rates.csv", tmp_path / "report.html"
    options = ["--language", "Korean", "--words", words, "--out", out, "--html", html]
    result = cli("confusion", source, *options)
    rates = pd.read_csv(out)
    assert list(rates) == [*KEYS, "lpr", "wpr", "lcpr"] and len(rates) == 4
    assert rates.iloc[-1].tolist()[2:] == pytest.approx(["all", "all", 2 / 3, 1 / 2, 4 / 7])
    assert "not the benchmark's" in result.output
    page = html.read_text(encoding="utf-8")
    assert '<span class="wrong-line">It is closed' in page and '"wrong-word">morning<' in page
    with pytest.raises(InputError, match=r"--html .* also an input"):
        cli("confusion", source, "--language", "ko", "--html", source)


def test_without_the_word_list_wpr_is_blank_and_the_output_says_so(tmp_path, monkeypatch):
    monkeypatch.delenv("NLPCOURSE_MIRROR", raising=False)
    monkeypatch.setenv("NLPCOURSE_CACHE", str(tmp_path))
    rates, notes = score_files([saved(tmp_path, table())])
    assert rates.wpr.isna().all() and rates.lcpr.isna().all() and "Word list: none" in notes[0]
    row = rates.iloc[0]
    assert (row.lpr, row.strict, row.responses, row.skipped) == (2 / 3, 2 / 4, 5, 2)


def test_a_rate_that_rests_on_nothing_gets_a_warning(tmp_path):
    content = "completion,language\nThis one is all in plain English,ko\nOui,fr\n"
    rates, notes = score_files([saved(tmp_path, content)], words=saved(tmp_path, "plain", "w"))
    assert "fr: every response was too short" in notes[1] and "WPR rests on none" in notes[2]
    assert rates.query("language == 'ko'").wholly_wrong.tolist() == [1, 1]


def test_users_text_stays_text(tmp_path):
    attack = "<script>alert(1)</script><img src=x onerror=alert(1)>"
    rows = [
        {"model": f"=1+{attack}", "completion": f"{attack} {t} 因此", "language": "ko"}
        for t in TEXTS
    ]
    source = saved(tmp_path, "\n".join(map(json.dumps, rows)), "a.jsonl")
    score_files([source], out=tmp_path / "out.csv", html=tmp_path / "out.html")
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "<script" not in page and "<img" not in page and "&lt;script&gt;" in page
    assert pd.read_csv(tmp_path / "out.csv").model[0].startswith("'=")


@pytest.mark.parametrize(
    ("language", "text", "flagged"),
    [
        ("ko", "저는 apple을 먹고 would를 Would 因此 갔다", ["apple", "would", "Would", "因此"]),
        ("ko", "그리고 привет와 です, 깨진 \ufffd", ["привет", "です", "\ufffd"]),
        ("ko", "Apple의 iPhone과 NASA는 5 km, π", []),
        ("ko", "`print`와 https://example.org/some/path 및 main.py, my_name, run()", []),
        ("ko", "코드:\n```python\nwhile true:\n```\n그리고 again", ["again"]),
        ("ja", "今日はコーヒーをdrinkします。人々", ["drink"]),
        ("zh", "今天は很好", ["は"]),
        ("fr", "Ça coûte très cher, n° 1, 问题 proблема", ["问题", "блема"]),
        ("hi", "यह बहुत अच्छा है। very", ["very"]),
    ],
)
def test_the_strict_detector(lesson, language, text, flagged):
    assert [text[a:b] for a, b in strict_errors(text, language, lesson.script_runs)] == flagged


def test_the_papers_rule_for_latin_scripts_stays_out_of_wpr(lesson):
    scorer, line = Scorer(lesson, ["matin"]), "Le train arrive à la gare tous les jours le matin"
    findings = scorer.findings(Completion(line + end, "fr") for end in ("", " 早"))
    row = scorer.rates(findings).iloc[0]
    assert (row.lpr, row.latin_wpr) == (1, 0.5) and pd.isna(row.wpr)
    assert '"wrong-word">早<' in report.marked(findings[1], lesson.clean_completion)


def test_chinese_is_never_scored_without_its_segmenter(monkeypatch):
    monkeypatch.setitem(languages.SEGMENTED, "zh", ("no_such_segmenter",))
    with pytest.raises(InputError, match=r"Scoring Chinese needs no_such_segmenter.*cjk"):
        languages.tokeniser.__wrapped__("zh")


def test_the_courses_own_environment_installs_a_missing_extra(tmp_path, monkeypatch):
    installer = saved(
        tmp_path, "import sys; open(sys.argv[0] + '.ran', 'w').write(sys.argv[2])", "c.py"
    )
    monkeypatch.delenv("NLPCOURSE_OFFLINE")
    monkeypatch.setattr(extras, "_SET_UP", installer)
    monkeypatch.setattr(extras, "_in_the_courses_environment", lambda: True)
    extras.require("cjk", "no_such_segmenter", purpose="Scoring")
    assert (tmp_path / "c.py.ran").read_text() == "cjk"


def test_from_uses_only_passing_answers(tmp_path):
    source, notebook = saved(tmp_path, table()), tmp_path / "mine" / "1_measuring.ipynb"
    write_atomically(notebook, notebook_text(answered(LESSON)))
    assert score_files([source], answers=notebook.parent).rates.lpr[0] == 2 / 3
    slip = answered(LESSON, lcpr=mistaken(LESSON, "lcpr", "arithmetic"))
    write_atomically(notebook, notebook_text(slip))
    with pytest.raises(InputError, match="don't pass yet: lcpr"):
        score_files([source], answers=notebook.parent)


def test_every_published_rate_is_reproduced():
    if not (reference := os.environ.get("NLPCOURSE_TEST_RATES")):
        pytest.skip("NLPCOURSE_TEST_RATES names no table of the authors' script's results")
    expected = pd.read_csv(Path(reference), index_col=KEYS, keep_default_na=False, na_values=[""])
    try:
        paths = [corpora.fetch(CORPUS, f"{m}.csv") for m in expected.index.unique("model")]
    except corpora.CorpusUnavailable as error:
        pytest.skip(str(error))
    rates = score_files(paths).rates.set_index(KEYS)[["lpr", "wpr"]]
    pd.testing.assert_frame_equal(rates.sort_index(), expected.sort_index(), rtol=0, atol=1e-6)


def test_the_command_says_what_it_scored_and_can_be_told_otherwise(tmp_path):
    guess = f"<think>{'I should reply in Korean. ' * 3}</think>\nIt is closed on all holidays."
    row = {"prediction": guess, "answer": KOREAN, "want": "ko", "by\x1b[2J": "two words"}
    source, out = saved(tmp_path, json.dumps(row), "a.jsonl"), tmp_path / "rates.csv"
    options = ["--language-column", "want", "--words", saved(tmp_path, "morning", "w")]
    said = cli("confusion", source, *options, "--out", out).stderr
    assert "from 'prediction', not 'answer'" in said and "reasoning set aside in 1" in said
    assert said.count("\n") == 1 and "\x1b" not in said and pd.read_csv(out).lpr[0] == 0
    cli("confusion", source, *options, "--out", out, "--column", "answer")
    assert pd.read_csv(out).lpr[0] == 1
