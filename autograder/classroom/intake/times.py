"""Times as people, spreadsheets and platforms write them. What could mean two things is refused."""

import contextlib
import re
import time
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from autograder.disk.decoding import decode
from autograder.errors import InputError

_OFFSET = re.compile(
    r"(?:\s\(?(?:UTC|GMT)? ?|UTC|GMT|(?=\+|-\d\d:)|(?<=:\d\d))([+−-])(\d\d?)(?::?(\d\d))?\)?$"
)
_PLACE = re.compile(r"\s?\(?([A-Za-z]+(?:/[A-Za-z_-]+)+|UTC|GMT)\)?$")
_SEVERAL_ZONES = re.compile(r"\s+(AMT|AST|BST|CDT|CST|ECT|GST|IST|SST)$", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"\d{4}\W+(\d\d?)\W+(\d\d?)")
_END_OF_DAY = datetime.max.time().replace(microsecond=0)


def parse_time(text: str, zone: tzinfo | None = None) -> datetime:
    """In `zone`, or this machine's, unless it names its own. A date alone means the day's end."""
    rest, named = _without_zone(" ".join(text.split()))
    moment = _clock_time(rest)
    if moment is None:
        raise InputError(
            f"{text!r} is not a time that can be read in just one way. Write it as in "
            "2027-03-01 23:59, and add a zone such as +09:00 or Asia/Seoul if need be."
        )
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=named or zone)
    return moment if moment.tzinfo else moment.astimezone()


def zone_named(text: str) -> tzinfo:
    rest, zone = _without_zone(f"_ {text.strip()}")
    if zone is None or rest != "_":
        raise InputError(f"{text!r} is not a time zone. Name one such as Asia/Seoul or +09:00.")
    return zone


def _without_zone(text: str) -> tuple[str, tzinfo | None]:
    if found := _SEVERAL_ZONES.search(text):
        if found[1].upper() not in time.tzname:
            raise InputError(
                f"In {text!r}, {found[1]} could be several zones. "
                "Write one such as -06:00 or America/Chicago."
            )
        is_summer = found[1].upper() != time.tzname[0]
        return text[: found.start()], timezone(
            -timedelta(seconds=time.altzone if is_summer else time.timezone)
        )
    try:
        if found := _OFFSET.search(text):
            offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
            return text[: found.start()], timezone(offset if found[1] == "+" else -offset)
        if found := _PLACE.search(text):
            return text[: found.start()], ZoneInfo(found[1])
    except (ValueError, OSError, ZoneInfoNotFoundError):
        raise InputError(f"{text!r} ends in a time zone that does not exist.") from None
    return text, None


def _clock_time(text: str) -> datetime | None:
    with contextlib.suppress(ValueError):
        return datetime.combine(date.fromisoformat(text), _END_OF_DAY)
    # Python would read 10.30 as ten o'clock and 0.3 seconds, and +09:00 after a date as a time.
    if re.match(r"[\dW-]+[ T]\d\d(:?\d\d){0,2}(?![\d.,:])|[\d-]+[ T]\d\d:\d\d:\d\d", text):
        with contextlib.suppress(ValueError):
            return datetime.fromisoformat(text)
    if len(text) > 100 or not re.search(r"(?<!\d)\d{4}(?!\d)", text):  # 03/04/05 has six readings
        return None
    from dateparser.date import DateDataParser

    readings = set()
    for order in ("DMY", "MDY"):
        rules = {"STRICT_PARSING": True, "RETURN_TIME_AS_PERIOD": True, "DATE_ORDER": order}
        read = DateDataParser(settings={**rules, "PARSERS": ["absolute-time"]}).get_date_data(text)
        if moment := read.date_obj:
            readings.add(
                moment
                if read.period == "time"
                else datetime.combine(moment, _END_OF_DAY, moment.tzinfo)
            )
    if stated := _YEAR_FIRST.match(text):  # then the month is next, whatever would fit
        readings = {
            each for each in readings if (each.month, each.day) == tuple(map(int, stated.groups()))
        }
    return readings.pop() if len(readings) == 1 else None


def read_stamp(content: bytes) -> datetime | None:
    """nbgrader's timestamp.txt, which is in UTC unless it says otherwise."""
    try:
        return parse_time(decode(content[:200]), UTC)
    except InputError:
        return None


def stamp_text(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


def zone_text(moment: datetime) -> str:
    """Such as UTC+09:00 (Asia/Seoul)."""
    offset = f"UTC{moment:%z}"
    name = f" ({moment.tzinfo})" if isinstance(moment.tzinfo, ZoneInfo) else ""
    return f"{offset[:6]}:{offset[6:8]}{name}"
