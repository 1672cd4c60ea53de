"""One file over HTTP: patient with a shaky connection, quick to give up on a missing one."""

import queue
import threading
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import pooch
import requests
from tqdm.auto import tqdm

CONTACT_SECONDS = 5.0
STALL_SECONDS = 15.0
ATTEMPTS = 3
PAUSE_SECONDS = 1.0

# Hosts that failed this process, with the reason, so that a corpus of many files waits only once.
_failed_hosts: dict[str, str] = {}


class DownloadError(Exception):
    """Its message is the cause, worded to stand inside a longer sentence."""


def download(url: str, target: Path, *, label: str, is_intact: Callable[[Path], bool]) -> None:
    """Write `url` to `target`, or raise DownloadError and leave whatever arrived there."""
    host = urlsplit(url).netloc.rpartition("@")[2]  # keep a password out of messages
    if host not in _failed_hosts and (problem := _contact_problem(url)):
        _failed_hosts[host] = f"{host} {problem}"
    if host in _failed_hosts:
        raise DownloadError(_failed_hosts[host])

    for attempt in range(ATTEMPTS):
        time.sleep(attempt * PAUSE_SECONDS)
        connection_failed = False
        try:
            _transfer(url, target, label)
        except requests.HTTPError as error:
            assert error.response is not None
            cause = f"{host} answered {error.response.status_code} {error.response.reason}"
            if error.response.status_code < 500:
                raise DownloadError(cause) from error
        except requests.RequestException:
            connection_failed = True
            cause = f"the connection to {host} dropped or stalled"
        else:
            if is_intact(target):
                return
            cause = f"the file from {host} has the wrong checksum"

    cause += f" ({ATTEMPTS} attempts)"
    if connection_failed:
        _failed_hosts[host] = cause
    raise DownloadError(cause)


def _transfer(url: str, target: Path, label: str) -> None:
    with tqdm(desc=label, total=1, unit="B", unit_scale=True, leave=False) as progress:
        timeout = (CONTACT_SECONDS, STALL_SECONDS)
        pooch.HTTPDownloader(progressbar=progress, timeout=timeout)(url, str(target), None)


def _contact_problem(url: str) -> str | None:
    """Why the host is out of reach, or None if it answers anything at all.

    A timeout in requests leaves out the name look-up and starts again for each of a host's
    addresses, so the deadline is kept from outside the thread that asks.
    """
    outcome: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    threading.Thread(target=lambda: outcome.put(_ask(url)), daemon=True).start()
    try:
        return outcome.get(timeout=CONTACT_SECONDS)
    except queue.Empty:
        return f"did not answer within {CONTACT_SECONDS:g} seconds"


def _ask(url: str) -> str | None:
    try:
        requests.head(url, timeout=2 * CONTACT_SECONDS)
    except requests.exceptions.SSLError:
        return "failed the TLS check (for a private certificate, set REQUESTS_CA_BUNDLE)"
    except requests.exceptions.ProxyError:
        return "cannot be reached through the proxy"
    except (OSError, ValueError) as error:
        root: BaseException = error
        while root.__context__ is not None:
            root = root.__context__
        if isinstance(root, ConnectionResetError | ConnectionAbortedError):
            return None  # it is there but hung up, which deserves the retries
        return f"cannot be reached ({getattr(root, 'strerror', None) or root})"
    return None
