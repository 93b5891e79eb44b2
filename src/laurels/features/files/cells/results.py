"""Parses what results sheets hold besides plain numbers: ranks, outcomes, durations and percentages."""

import polars as pl

OUTCOMES = {
    **{word: word for word in "DNF DNS DNQ DNC DNP DQ DSQ WD CUT MDF RET NC NS NM OTL SCR".split()},  # noqa: SIM905
    **{"MC": "CUT", "W/D": "WD", "DISQ": "DQ", "DISQUALIFIED": "DQ", "WITHDRAWN": "WD", "RETIRED": "RET"},
    **dict.fromkeys(("DID NOT FINISH", "NOT FINISHED", "UNFINISHED", "ABANDONED", "ABANDON", "ABD"), "DNF"),
    **dict.fromkeys(("DID NOT START", "NOT STARTED", "NON STARTER", "NO SHOW"), "DNS"),
    **{"DID NOT QUALIFY": "DNQ", "DID NOT COMPETE": "DNC", "DID NOT PLAY": "DNP", "NOT CLASSIFIED": "NC"},
    **{"WITHDREW": "WD", "MISSED CUT": "CUT", "SCRATCHED": "SCR", "OVER TIME LIMIT": "OTL"},
}
_FINISHED = (
    r"(?i)^(ok|q|f|fin|finish(ed|er)?|completed?|classified|qualified|official|confirmed|valid|verified"
    r"|approved|accepted|[ps]b|[wonc]r|\W*)\.?$"
)
# What follows the outcome in `DNF (lap 3)` or `DQ - false start`.
_REMARK = r"\s*([(\[:;,*–]|- | -|[0-9]).*$"

_RANK = r"^(?:[Tt]-?|[=#] ?)?([0-9]+)(?:[.=)ºª°T]|st|nd|rd|th|er?|位)?(?: ?[-–] ?[0-9]+)?$"
_MEDALS = {"🥇": "1", "🥈": "2", "🥉": "3"}
_FULL_WIDTH = {chr(ord(narrow) + 0xFEE0): narrow for narrow in "0123456789.,:%+-/"}
_CLOCK = r"^[-+]?[0-9]{1,9}(:[0-5][0-9]){1,2}([.,][0-9]+)?$"
# Such as 1h 23m 45s, 23'45", 4min:56sec and PT1H23M45.6S. A lone 5m may be a distance,
# so it needs seconds or hours.
_UNITS = (
    r"(?i)^(?:PT)?(?:(?<h>[0-9]{1,9}) ?h(?:rs?)?:? ?)?(?:(?<m>[0-9]{1,9}) ?(?:mins?|m|'):? ?)?"
    r"""(?:(?<s>[0-9]{1,9})(?:[.,](?<fraction>[0-9]+))? ?(?:secs?|s|"|''):? ?)?(?:(?<ms>[0-9]{1,3}) ?ms)?$"""
)
_OUT_OF = r"\s*/\s*[0-9]+([.,]0+)?$"


def ranks(cells: pl.Series) -> pl.Series:
    """The number in 2, 2., T2, =2, 2nd or 2-3. Null for anything else."""
    numbers = cells.cast(pl.Int64, strict=False)
    if numbers.null_count() > cells.null_count():
        texts = cells.cast(pl.String).str.replace_many(_FULL_WIDTH).replace(_MEDALS)
        floats = texts.str.extract(_RANK).fill_null(texts).cast(pl.Float64, strict=False)
        numbers = floats.set((floats % 1 != 0).fill_null(False), None).cast(pl.Int64, strict=False)
    return numbers.set((numbers < 1).fill_null(False), None)


def outcomes(cells: pl.Series) -> pl.Series:
    """Null where a cell is not an outcome."""
    words = cells.cast(pl.String).str.to_uppercase().str.strip_chars("(). ").str.replace(_REMARK, "")
    words = words.str.replace_many([".", "_", "-"], ["", " ", " "])
    return words.replace_strict(OUTCOMES, default=None, return_dtype=pl.String)


def unknown_statuses(cells: pl.Series) -> pl.Series:
    """Null where a cell is empty, is an outcome, or says that the player finished."""
    texts = cells.cast(pl.String)
    return texts.set(outcomes(texts).is_not_null() | texts.str.contains(_FINISHED).fill_null(False), None)


def split_scores(cells: pl.Series) -> tuple[pl.DataFrame, str | None]:
    """Sorts the cells into columns, and names the `format` that they show, if any.

    `number` is text whose decimal mark has yet to be settled. `exact` is a plain number that has been read
    from a duration or a half. `outcome` is a word such as DNF. The last two are absent if no cell needs them.
    """
    if cells.dtype != pl.String or not cells.str.contains(r"[^-0-9.,]").any():
        return cells.to_frame("number"), None
    if (cells.str.len_bytes() != cells.str.len_chars()).any():
        cells = cells.str.replace_many(_FULL_WIDTH)
    is_clock = cells.str.contains(_CLOCK).fill_null(False)
    exact = cells.clear(len(cells)).scatter(is_clock.arg_true(), _clock_seconds(cells.filter(is_clock)))
    found = pl.DataFrame(
        {"number": cells.clear(len(cells)), "exact": exact, "outcome": cells.clear(len(cells))}
    )
    rest = cells.filter(~is_clock)
    seconds, outcome = _unit_seconds(rest), outcomes(rest)
    halves = rest.str.extract(r"^([0-9]*) ?½$").str.zfill(1) + ".5"
    format = "duration" if is_clock.any() or seconds.count() else None
    if not format and rest.str.ends_with("%").any():
        format, rest = "percent", rest.str.replace(r"\s*%$", "")
    totals = rest.filter(outcome.is_null()).drop_nulls().str.extract(f"({_OUT_OF})")
    # 9 / 10 is 9 if every such cell is out of 10. Beside other numbers, 1/2 may be a half.
    if totals.drop_nulls().n_unique() == 1 and (not totals.has_nulls() or totals.str.contains(" ").any()):
        rest = rest.str.replace(_OUT_OF, "")
    others = pl.DataFrame({"number": rest.replace("E", "0"), "exact": seconds, "outcome": outcome})
    others = others.with_columns(pl.col("exact").fill_null(halves)).with_columns(
        number=pl.when(pl.col("exact").is_null(), pl.col("outcome").is_null()).then("number")
    )
    rows = (~is_clock).arg_true()
    columns = (column.scatter(rows, others[column.name]) for column in found.get_columns())
    return pl.DataFrame([each for each in columns if each.name == "number" or each.count()]), format


def _clock_seconds(cells: pl.Series) -> pl.Series:
    fields = cells.str.strip_chars_start("+-").str.split_exact(":", 2).struct.unnest()
    first, second, third = (pl.col(name) for name in fields.columns)
    last = pl.coalesce(third, second)
    minutes = first.cast(pl.Int64)
    minutes = (
        pl.when(third.is_null()).then(minutes).otherwise(minutes * 60 + second.str.head(2).cast(pl.Int64))
    )
    whole = minutes * 60 + last.str.head(2).cast(pl.Int64)
    sign = pl.when(pl.lit(cells.str.starts_with("-"))).then(pl.lit("-"))
    fraction = last.str.slice(2).str.replace(",", ".", literal=True)
    return fields.select(pl.concat_str(sign, whole, fraction, ignore_nulls=True)).to_series()


def _unit_seconds(cells: pl.Series) -> pl.Series:
    hours, minutes, seconds = (pl.col(name).cast(pl.Int64).fill_null(0) for name in "hms")
    fraction = pl.coalesce("fraction", pl.col("ms").str.zfill(3))
    text = pl.concat_str((hours * 60 + minutes) * 60 + seconds, fraction, separator=".", ignore_nulls=True)
    is_duration = pl.coalesce("h", "s", "ms").is_not_null()
    return (
        cells.str.extract_groups(_UNITS).struct.unnest().select(pl.when(is_duration).then(text)).to_series()
    )
