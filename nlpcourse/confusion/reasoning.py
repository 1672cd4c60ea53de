"""Sets a model's reasoning aside. It is often in English, and the user is not meant to see it."""

import re

_NAME = "(?:seed:)?think|thinking|thought|reasoning"
_TAG = re.compile(
    rf"(?P<opens><(?:{_NAME})>|\[THINK\]|◁think▷|<\|(?:START_THINKING|begin_of_thought)\|>"
    r"|<\|channel>thought)"
    rf"|</(?:{_NAME})>|\[/THINK\]|◁/think▷|<\|(?:END_THINKING|end_of_thought)\|>|<channel\|>",
    re.IGNORECASE,
)
_WRAPPER = re.compile(
    r"</?answer>|<\|(?:(?:START|END)_(?:RESPONSE|TEXT)|(?:begin|end)_of_solution|im_end)\|>"
)
_HARMONY_END = re.compile(r"<\|(?:end|return|call|start)\|>")
_BARE_ANALYSIS = re.compile(r"\s*analysis[A-Z]")  # harmony, decoded without its special tokens


def final_answer(text: str) -> str | None:
    """`text` itself if it shows no reasoning, and None if it shows nothing else."""
    if "<|channel|>" in text:
        answer = _final_channel(text)
    elif "assistantfinal" in text or _BARE_ANALYSIS.match(text):
        answer = text.partition("assistantfinal")[2]
    elif not any(mark in text for mark in "<[◁") or (answer := _outside_tags(text)) == text:
        return text
    return _WRAPPER.sub("", answer).strip() or None


def _final_channel(text: str) -> str:
    *_, last = messages = _HARMONY_END.split(text)
    finals = [m.partition("<|message|>")[2] for m in messages if "<|channel|>final" in m]
    # llama.cpp can leave the answer bare, after the end of the analysis.
    is_bare = "<|" not in last and last.strip() != "assistant"
    return "\n".join(finals) if finals else last * is_bare


def _outside_tags(text: str) -> str:
    kept, start, inside, is_first = "", 0, False, True
    for tag in _TAG.finditer(text):
        if inside:
            if not tag["opens"]:
                start, inside = tag.end(), False
        elif tag["opens"]:
            # A tag within a line, or in a block of code, is one that the answer talks about.
            before = text[start : tag.start()]
            if not before.rpartition("\n")[2].strip() and before.count("```") % 2 == 0:
                kept, inside = kept + before, True
        elif is_first and not _is_quoted(tag):
            start = tag.end()  # the chat template wrote the opening tag
        is_first = False
    return kept if inside else kept + text[start:]


def _is_quoted(tag: re.Match[str]) -> bool:
    before, after = tag.string[: tag.start()], tag.string[tag.end() :]
    return any(before.endswith(mark) and after.startswith(mark) for mark in "`'\"")
