"""The cells of an .xlsx workbook, as text."""

import io
import warnings
import zipfile
from collections.abc import Sequence
from pathlib import Path

from autograder.errors import InputError
from nlpcourse.support.text_files import listed

MAX_WORKBOOK_BYTES, MAX_CELLS = 100_000_000, 5_000_000  # unpacked, and in all the sheets read


def read_sheets(
    path: Path, data: bytes, wanted: Sequence[str]
) -> dict[str, list[tuple[int, list[str]]]]:
    """Each sheet's rows that are not empty, with their numbers."""
    import openpyxl
    from openpyxl.utils.escape import unescape

    found: dict[str, list[tuple[int, list[str]]]] = {}
    too_large = InputError(
        f"{path} is over the limit for a workbook, which is {MAX_CELLS:,} cells and "
        f"{MAX_WORKBOOK_BYTES / 1e6:g} MB unpacked. Save it as CSV UTF-8."
    )
    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(member.file_size for member in members) > MAX_WORKBOOK_BYTES:
            raise too_large
        with warnings.catch_warnings(action="ignore"):  # of styles, which we don't read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            if missing := [name for name in wanted if name not in book.sheetnames]:
                has = listed(book.sheetnames)
                raise InputError(f"{path} has no sheet {missing[0]!r}. Its sheets are {has}.")
            cells = 0
            for sheet in book.worksheets:
                if sheet.title in wanted if wanted else sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # some programs record a wrong size
                    rows = found[sheet.title] = []
                    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
                        if (cells := cells + max(1, len(values))) > MAX_CELLS:
                            raise too_large
                        row = ["" if value is None else unescape(str(value)) for value in values]
                        rows += [(number, row)] if "".join(row).strip() else []
    except InputError:
        raise
    except Exception:  # zipfile, the XML parser and openpyxl each raise their own
        raise InputError(
            f"{path} is not an .xlsx workbook that can be read. Save it as .xlsx with no "
            "password, as CSV UTF-8 or as JSON."
        ) from None
    return found
