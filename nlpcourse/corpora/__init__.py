"""Public corpora: their catalogue, their download, and the cache that holds them."""

from nlpcourse.corpora.cache import (
    CorpusUnavailable,
    cache_state,
    cached_path,
    copy_to_mirror,
    corpora_folder,
    fetch,
    offline,
)

__all__ = [
    "CorpusUnavailable",
    "cache_state",
    "cached_path",
    "copy_to_mirror",
    "corpora_folder",
    "fetch",
    "offline",
]
