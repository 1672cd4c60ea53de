"""The one metric of the translation chapters: sacreBLEU's defaults, on raw, cased text."""

import sacrebleu

__all__ = ["bleu", "bleu_of_sums", "sentence_counts", "signature"]

_BLEU = sacrebleu.BLEU(force=True)  # force: no warning about the starter text's spaced full stops


def bleu(hypotheses: list[str], references: list[str]) -> float:
    return _BLEU.corpus_score(hypotheses, [references]).score


def signature() -> str:
    """The settings behind a score, as a paper should print them."""
    bleu(["a"], ["a"])  # it names the number of references, so it needs to have seen one
    return f"sacreBLEU {_BLEU.get_signature()}"


def sentence_counts(hypotheses: list[str], references: list[str]) -> list[list[int]]:
    """For each sentence, the ten counts that corpus BLEU adds up."""
    scores = (_BLEU.corpus_score([h], [[r]]) for h, r in zip(hypotheses, references, strict=True))
    return [[score.sys_len, score.ref_len, *score.counts, *score.totals] for score in scores]


def bleu_of_sums(sums: list[int]) -> float:
    """BLEU from rows of `sentence_counts`, added together."""
    return _BLEU.compute_bleu(sums[2:6], sums[6:], sums[0], sums[1], smooth_method="exp").score
