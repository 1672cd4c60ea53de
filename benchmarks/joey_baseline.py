"""Joey NMT's half of joey.py. It runs in Joey's own environment, so it imports nothing of ours."""

import json
import logging
import sys
import time
from pathlib import Path
from typing import Any

import joeynmt
from joeynmt.config import parse_global_args
from joeynmt.helpers import set_seed
from joeynmt.prediction import predict, prepare
from joeynmt.training import TrainManager

NEVER = 10**9
DECODING_BATCHES = (16, 64)  # in sentences; the faster counts


def configuration(folder: Path, job: dict[str, Any]) -> dict[str, Any]:
    """Our sizes, tokeniser, optimiser and loss, in Joey's terms."""
    side = {
        "level": "bpe",
        "voc_file": str(folder / "vocabulary.txt"),
        "tokenizer_type": "sentencepiece",
        "tokenizer_cfg": {"model_file": str(folder / "pieces.model")},
    }
    stack = {
        "type": "transformer",
        "num_layers": job["layers"],
        "num_heads": job["heads"],
        "hidden_size": job["size"],
        "ff_size": job["hidden"],
        "dropout": job["dropout"],
        "layer_norm": "pre" if job["pre_norm"] else "post",
        "embeddings": {"embedding_dim": job["size"], "scale": True},
    }
    return {
        "name": "baseline",
        "model_dir": str(folder / "model"),
        "use_cuda": False,
        "data": {
            **{split: str(folder / split) for split in ("train", "dev", "test")},
            "dataset_type": "plain",
            "src": {"lang": "en", **side},
            "trg": {"lang": "fr", **side},
        },
        "model": {
            "encoder": stack,
            "decoder": stack,
            "tied_embeddings": True,
            "tied_softmax": True,
            "initializer": "xavier_uniform",
            "embed_initializer": "normal",
            "embed_init_weight": 0.5 / job["size"] ** 0.5,
        },
        "training": {
            "optimizer": "adamw",
            "adam_betas": [0.9, 0.98],
            "weight_decay": job["weight_decay"],
            "learning_rate": job["learning_rate"] * job["schedule"][0],
            "scheduling": "noam",  # replaced by Clock
            "clip_grad_norm": 1.0,
            "label_smoothing": 0.1,
            "normalization": "tokens",
            "batch_size": job["sentences"],
            **dict.fromkeys(["epochs", "logging_freq", "validation_freq"], NEVER),
        },
        "testing": {"beam_size": job["beam"], "beam_alpha": 1.0, "max_output_length": 80},
    }


class Clock:
    """Our learning-rate schedule, laid out over the time allowed. It stops Joey when that is up."""

    def __init__(self, trainer: Any, job: dict[str, Any]) -> None:
        self._trainer, self._job, self._start = trainer, job, time.perf_counter()
        self.seconds = 0.0

    def step(self, _: int) -> None:
        self.seconds, shares = time.perf_counter() - self._start, self._job["schedule"]
        place = int(len(shares) * self.seconds / self._job["seconds"])
        if place >= len(shares):
            self._trainer.stats.is_max_update = True
            return
        for group in self._trainer.optimizer.param_groups:
            group["lr"] = self._job["learning_rate"] * shares[place]

    def state_dict(self) -> dict[str, Any]:
        return {}


def main(folder: Path) -> None:
    logging.disable(logging.INFO)
    job = json.loads((folder / "job.json").read_bytes())
    (folder / "model").mkdir()
    settings = parse_global_args(configuration(folder, job))
    set_seed(0)
    model, train, dev, test = prepare(settings, rank=0, mode="train")
    shared = {"device": settings.device, "n_gpu": 0, "autocast": settings.autocast}
    trainer = TrainManager(0, model, settings.model_dir, train_args=settings.train, **shared)
    clock = trainer.scheduler = Clock(trainer, job)
    trainer.train_and_validate(train, dev)

    times = []
    for batch in DECODING_BATCHES * job["repeats"]:
        start = time.perf_counter()
        lines = predict(model, test, args=settings.test._replace(batch_size=batch), **shared)[2]
        times.append(time.perf_counter() - start)
    result = {
        "version": joeynmt.__version__,
        "parameters": sum(weights.numel() for weights in model.parameters()),
        "seconds": clock.seconds,
        "tokens": trainer.stats.total_tokens,
        "decoding": min(times),
        "lines": lines,
    }
    (folder / "result.json").write_text(json.dumps(result), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
