"""Applies an xlsx sheet's number formats where they change what a cell means.

A percentage is stored as a fraction: 0.7 shows as 70%. A formula's result has digits that nobody chose, so
it is rounded as the sheet shows it. The workbook reader gives neither formats nor formulas.
"""

import io
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

_BUILT_IN = {
    **dict.fromkeys((1, 3, 5, 6, 37, 38, 41, 42), "0"),
    **dict.fromkeys((2, 4, 7, 8, 39, 40, 43, 44), "0.00"),
    **dict.fromkeys((21, 45, 46), "ss"),
    **{9: "0%", 10: "0.00%", 47: "ss.0"},
}
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|;.*')
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
# The format General shows as many characters as fit in the column, up to 11.
_USUAL_WIDTH, _GENERAL_WIDTH = 8, 11


def show_as_formatted(grid: list[list[Any]], archive: ZipFile, sheet: str) -> None:
    try:
        formats, xml = _formats(archive), archive.read(_path_of(archive, sheet))
    except KeyError:  # It has no styles, or is an OpenDocument file.
        return
    if not re.search(rb"<(\w+:)?f[ >/]", xml) and not any("%" in each for each in formats):
        return
    widths, row, column = dict[int, int](), 0, 0
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        match element.tag.rpartition("}")[2]:
            case "col":
                columns = range(int(element.get("min", 1)), min(int(element.get("max", 1)), len(grid[0])) + 1)
                # The stored width includes most of a character of padding.
                widths |= dict.fromkeys(columns, int(float(element.get("width", _USUAL_WIDTH + 1)) - 0.7))
            case "row":
                row, column = int(element.get("r", row + 1)), 0
                for cell in element if 0 < row <= len(grid) else ():
                    column = column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
                    style, cells = int(cell.get("s", 0)), grid[row - 1]
                    format, is_formula = (
                        formats[style] if style < len(formats) else "",
                        cell.find("{*}f") is not None,
                    )
                    if column <= len(cells) and (is_formula or "%" in format):
                        width = min(widths.get(column, _USUAL_WIDTH), _GENERAL_WIDTH)
                        cells[column - 1] = _shown(cells[column - 1], format, is_formula, width)
                element.clear()


def column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _shown(value: Any, format: str, is_formula: bool, width: int) -> Any:
    decimals = len(found[1]) if (found := re.search(r"\.([0#?]+)", format)) else 0
    if isinstance(value, time):
        value = datetime.combine(date.min, value) - datetime.min
    if isinstance(value, timedelta) and "s" in format:
        return timedelta(seconds=float(_rounded(Decimal(repr(value.total_seconds())), decimals)))
    if type(value) is not float or abs(value) >= 10**15:
        return value
    number, sign = Decimal(repr(value)), "%" * ("%" in format)
    number = number.scaleb(2) if sign else number
    if is_formula and re.search("[0#]", format) and not re.search("[eE/]", format):
        number = _rounded(number, decimals)
    elif is_formula and abs(number) > Decimal("0.0001"):
        number = _rounded(number, max(0, width - len(f"{number:f}".partition(".")[0]) - 1)).normalize()
    return f"{number if is_formula else number.normalize():f}{sign}"


def _rounded(number: Decimal, decimals: int) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-min(decimals, 10)), ROUND_HALF_UP)


def _formats(archive: ZipFile) -> list[str]:
    """The format of each style, without its literal text. General is empty."""
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {str(id): code for id, code in _BUILT_IN.items()}
    codes |= {each.attrib["numFmtId"]: each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    return [
        _LITERALS.sub("", codes.get(each.get("numFmtId", ""), "")) for each in styles.iterfind("{*}cellXfs/*")
    ]


def _path_of(archive: ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    ids = {each.get("name"): each.get(_RELATION) for each in sheets}
    target = {each.get("Id"): each.attrib["Target"] for each in relations}[ids[sheet]]
    return target[1:] if target.startswith("/") else f"xl/{target}"
