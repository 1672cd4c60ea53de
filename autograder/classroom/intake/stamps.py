"""When a student's current work came, kept in nbgrader's `timestamp.txt` beside it."""

from datetime import UTC, datetime, tzinfo
from pathlib import Path

from autograder.classroom.intake.ledger import Record, main_files
from autograder.classroom.intake.submission import TIMESTAMP
from autograder.classroom.intake.times import parse_time, read_stamp, stamp_text
from autograder.disk.writing import write_atomically
from autograder.errors import InputError


def checksums(record: Record) -> list[str]:
    return sorted(file["checksum"] for file in main_files(record))


def recorded_time(record: Record) -> datetime | None:
    if (told := record.get("told")) and told["work"] == checksums(record):
        return datetime.fromisoformat(told["time"])
    # What Canvas calls punctual has no time, and can't be what makes the work late.
    times = [file["time"] for file in main_files(record) if file["late"] is not False]
    return max(map(datetime.fromisoformat, filter(None, times))) if times and all(times) else None


def stamped_time(folder: Path, record: Record | None) -> datetime | None:
    stamp = folder / TIMESTAMP
    time = read_stamp(stamp.read_bytes()) if stamp.is_file() else None
    false = record.get("download_time") if record else None
    return None if false and time == datetime.fromisoformat(false) else time


class Stamp:
    """Made before a student's files move, and written after."""

    def __init__(self, folder: Path, record: Record) -> None:
        self._folder, self._record = folder, record
        self._work, self._time = checksums(record), recorded_time(record)

    def tell(self, time: datetime) -> str:
        """Takes a row of `--times`. Returns a note, if there is cause for one."""
        old = self._record.get("told")
        is_spent = old and old["work"] not in (None, checksums(self._record))
        if old and is_spent and datetime.fromisoformat(old["time"]) == time:
            return (
                "the time in --times was given for an earlier attempt, and is not used. "
                "To use it for this one, change it by a second"
            )
        self._record["told"] = {"time": time.isoformat(), "work": None}
        return ""

    def show(self, text: str, zone: tzinfo | None) -> str:
        """Takes the time in Moodle's worksheet. Returns a note, if there is cause for one."""
        try:
            time = parse_time(text, zone)
        except InputError:
            return f"the worksheet's time {text!r} can't be read. Download it in English"
        files = [file for file in self._record["files"].values() if file["source"] == "moodle"]
        collected = [file.get("collected", "") for file in files]
        here = max(map(datetime.fromisoformat, collected)) if files and all(collected) else None
        if here and here < time <= datetime.now(UTC):
            return (
                f"the worksheet tells of a change on {text}, after these files were first "
                "collected. Download the work again, or check --timezone"
            )
        last = self._record.get("last_shown")
        is_newer = not last or (text != last[0] and time > datetime.fromisoformat(last[1]))
        # A time that is in use is read again, as --timezone may have changed.
        own = [f for f in files if f.get("shown") == text or (is_newer and not f["time"])]
        for file in own:
            file["time"], file["shown"] = time.isoformat(), text
        if own and (is_newer or (last and text == last[0])):
            self._record["last_shown"] = [text, time.isoformat()]
        if not all(file["time"] for file in files):
            return "the worksheet is older than this work. Download it again, or give --times"
        if is_newer and files and not own:
            return (
                f"the worksheet tells of a change on {text}, but the files are the same, and keep "
                "their time. If the zip is the older of the two, download it again"
            )
        return ""

    def write(self, is_in_doubt: bool) -> None:
        """A stamp that the instructor wrote stays, until other work or another time is given."""
        record, path = self._record, self._folder / TIMESTAMP
        if not self._folder.is_dir():
            return
        is_new = is_in_doubt or checksums(record) != self._work
        if (told := record.get("told")) and told["work"] is None:
            told["work"], is_new = checksums(record), True
        found, time = stamped_time(self._folder, record), recorded_time(record)
        is_ours = found is None or (self._time and stamp_text(found) == stamp_text(self._time))
        if time and (is_new or (is_ours and time != found)):
            write_atomically(path, stamp_text(time))
        elif not time and (is_new or (found is None and "download_time" in record)):
            path.unlink(missing_ok=True)
