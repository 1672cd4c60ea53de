"""`nlpcourse translate`: a chapter's translator, run from its notebooks."""

from pathlib import Path

from nlpcourse.text_files import check_output, read_lines, write_text
from nlpcourse.translation.data import ParallelText, read_parallel
from nlpcourse.translation.translator import Translator
from nlpcourse.work import work_for_tool

# The exercises that each model runs.
_BEAM = "best_hypothesis freeze_ended extend_beams follow_parents"
_TEACHING = "shift_right teacher_forcing masked_loss"
_FIXED = f"{_TEACHING} context_encoder decoder_step"
_ATTENTIVE = "reverse_real annotator additive_score masked_softmax context_vector attentive_step"
_TRANSFORMER = {
    "1_self_attention": "dot_product_attention padding_mask causal_mask split_heads merge_heads "
    "multi_head_attention sinusoids",
    "2_model": "layer_norm feed_forward residual encoder_layer decoder_layer tied_embedding "
    "transformer",
    "3_training": "smoothed_loss warmup_rate attend_with_cache cached_layer cached_decode",
}


def _encdec(text: ParallelText, answers: Path | None) -> Translator:
    work = work_for_tool("02_seq2seq/2_encoder_decoder", _FIXED.split(), answers)
    return work.train_encdec(text)


def _attention(text: ParallelText, answers: Path | None) -> Translator:
    earlier = work_for_tool("02_seq2seq/2_encoder_decoder", _TEACHING.split(), answers)
    work = work_for_tool("03_attention/1_align", _ATTENTIVE.split(), answers)
    return work.train_attention(text, earlier.RecurrentTranslator)


def _transformer(text: ParallelText, answers: Path | None) -> Translator:
    basics, blocks, work = (
        work_for_tool(f"04_transformer/{lesson}", needed.split(), answers)
        for lesson, needed in _TRANSFORMER.items()
    )
    return work.with_cache(work.train_transformer(text, basics, blocks))


TRAINERS = {"encdec": _encdec, "attention": _attention, "transformer": _transformer}


def translate_file(
    source: Path,
    train: tuple[Path, Path],
    out: Path,
    model: str,
    beam: int = 5,
    answers: Path | None = None,
) -> int:
    """Returns the number of lines written."""
    lines, text = read_lines(source), read_parallel(*train)
    check_output(out, source, *train)
    search = work_for_tool("02_seq2seq/3_decoding", _BEAM.split(), answers).beam_of(beam)
    translations = TRAINERS[model](text, answers).translate(lines, search)
    write_text("".join(f"{line}\n" for line in translations), out)
    return len(translations)
