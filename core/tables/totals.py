"""Rows that sum up other rows. Taken as data, one of them would outweigh the whole table.

A row goes only if its figures add up and chance cannot explain that: it is labelled as a total,
or they add up in several columns over many rows. With one sign alone it stays, and is pointed out.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow.compute as pc

from .cells import EMPTY, NUMBER, TEXT, Mask, Values, is_among, matches
from .choices import offer
from .grid import Rows
from .rows import LINES_LISTED, Body, lines_of

_SUM = (
    r"(grand[ _]?|sub[- ]?)?total(s|e|es|t)?|sum(me|a|ma)?|gesamt\w*|insgesamt|totaal|razem"
    r"|[合总小共累總] *[计計]|总和|汇总|итого|всего|сумма|합계"
)
_TOTAL = rf"(?i)^({_SUM})( .*|[:：.(（].*)?$|[ -]totals?$"
_WHOLE = r"(?i)^(all|overall|world|全[国省市部])[:：.]?$"
_MEAN = "mean|average|avg|mittelwert|durchschnitt|moyenne|promedio|平均[值数値分]?|均值|среднее"
_STATISTICS: dict[str, Callable[[Values], Any]] = {
    f"{_MEAN}|media|total|all|overall": np.mean,
    "median|中位数": np.median,
    "min(imum)?|最小[值値]|最低分": np.min,
    "max(imum)?|最大[值値]|最高分": np.max,
    r"std?\.? ?(dev)?|sd|standard deviation|标准差": lambda v: [v.std(), v.std(ddof=1)],
    "variance|方差": lambda v: [v.var(), v.var(ddof=1)],
    "count|rows|records|n": len,
}
_STATISTIC = f"(?i)^({'|'.join(_STATISTICS)})[:：.]?$"
_LABELS = 3  # the columns in which a label may stand
_ROUNDED = 2e-3  # a sum of rounded figures may be off by this share
_MANY_ROWS = 5


@np.errstate(all="ignore")
def leave_out_totals(body: Body) -> None:
    grid, rows = body.grid, np.flatnonzero(body.data)
    columns = [grid.values[column] for column in np.flatnonzero(grid.types == NUMBER)]
    if len(rows) < 3 or not columns:
        return
    total, whole, statistic = _labelled(body, rows)
    labelled = total | whole | statistic
    # Statistics stand in a block at the foot. Further up, "Max" is a name and "average" a grade.
    foot = np.zeros(len(rows), bool)
    foot[len(rows) - labelled[::-1].argmin() :] = True
    sums, statistic = total | whole, statistic & foot
    terms = rows[~(sums | statistic)] if labelled.any() else rows
    gone = np.zeros(len(rows), bool)
    if sums.any():
        gone[sums] = _add_up(columns, rows[sums], terms)
    if sums.any() and statistic.any() and not gone.any():
        gone[sums] = _add_up(columns, rows[sums], rows[~sums])
        if gone.any():  # "Max" is in the total, and so is a name
            terms, statistic[:], foot = rows[~sums], False, foot & sums
    for place in np.flatnonzero(foot & ~gone)[-LINES_LISTED:]:
        labels = [grid.cell(column, rows[place]) for column in range(len(grid.types))[:_LABELS]]
        gone[place] = any(
            _is_statistic(columns, rows[place], terms, measure)
            for pattern, measure in _STATISTICS.items()
            if any(re.fullmatch(f"(?i)({pattern})[:：.]?", label) for label in labels)
        )
        # A weighted mean is not the mean of these rows, and no one is called Average.
        total[place] |= any(re.fullmatch(f"(?i){_MEAN}", label) for label in labels)
    doubtful = total & ~gone & (total.sum() <= LINES_LISTED)
    doubtful |= statistic & ~gone & (gone & foot).any()
    if not labelled[-1] and (agreeing := _summed_columns(columns, terms)):
        first = grid.kinds[0]
        # No label is a label too, and so is a word in place of a number or a date.
        unlike = first[rows[-1]] in (EMPTY, TEXT) and first[rows[-1]] not in first[rows[:-1]]
        gone[-1] = unlike or (agreeing > 1 and len(terms) > _MANY_ROWS)
        doubtful[-1] = not gone[-1] and (len(terms) > _MANY_ROWS or first[rows[-1]] == TEXT)

    body.leave_out("totals", rows[gone])
    if len(rows := rows[doubtful & ~body.kept[rows]]) and "totals" not in body.choices.keep:
        skip = offer("skip", {"skip": [*body.choices.skip, *(rows + 1).tolist()]}, count=len(rows))
        body.report.doubt("maybe_totals", skip, **lines_of(rows))


def _labelled(body: Body, rows: Rows) -> list[Mask]:
    """Which rows are labelled as a total, as the whole, and as a statistic."""
    found = [np.zeros(len(rows), bool) for _ in range(3)]
    for column, kinds in enumerate(body.grid.kinds[:_LABELS]):
        if not len(worded := body.rows(kinds == TEXT)):
            continue
        texts = body.grid.texts(column, worded)
        labels = pc.unique(texts)
        labels = labels.filter(matches(labels, f"{_TOTAL}|{_WHOLE}|{_STATISTIC}"))
        for marked, pattern in zip(found, (_TOTAL, _WHOLE, _STATISTIC), strict=True):
            if len(labels) and len(these := labels.filter(matches(labels, pattern))):
                places = rows.searchsorted(worded[is_among(texts, these)])
                if pattern != _STATISTIC or len(places) == len(these):  # else it is a category
                    marked[places] = True
    return found


def _close(figures: Any, sums: Any) -> Any:
    exact = (figures % 1 == 0) & (np.abs(figures) < 1000) & (sums % 1 == 0)
    return (figures != 0) & (np.abs(figures - sums) <= np.where(exact, 0, _ROUNDED * np.abs(sums)))


def _add_up(columns: list[Values], totals: Rows, terms: Rows) -> Mask:
    """Which totals are the sum of the rows since the last, of those up to the next, or of all."""
    bounds = np.concatenate([[0], terms.searchsorted(totals), [len(terms)]])
    agree, proven = np.zeros((2, len(totals)), bool)
    for column in columns:
        values = np.nan_to_num(column[terms])
        sums, counts = (np.diff(np.append(0, np.cumsum(v))[bounds]) for v in (values, values != 0))
        for part in (slice(None, -1), slice(1, None), slice(None)):
            pick: Any = np.sum if part == slice(None) else np.asarray
            close = _close(column[totals], pick(sums[part]))
            agree, proven = agree | close, proven | (close & (pick(counts[part]) > 1))
    # Of many rows with one label, a few add up by chance.
    return agree & (2 * proven.sum() >= len(totals) or (len(totals) <= 3 and proven))


def _is_statistic(columns: list[Values], row: int, terms: Rows, measure: Callable) -> bool:
    """Whether this measure of the rows gives most of this row's figures, to the digits shown."""
    agree = filled = 0
    for column in columns:
        figure, values = column[row], column[terms]
        if np.isnan(figure) or len(values := values[~np.isnan(values)]) < 2:
            continue
        filled += 1
        places = len(np.format_float_positional(figure, trim="-").partition(".")[2])
        slack = min(0.5001 * 10.0**-places, 0.01 * abs(figure)) + 1e-9 * abs(figure)
        agree += (np.abs(figure - measure(values)) <= slack).any()
    return bool(2 * agree > filled)


def _summed_columns(columns: list[Values], rows: Rows) -> int:
    """In how many columns the last row is the sum of the others, or 0 if not in half of them.

    Columns in proportion to each other add up together, so they count as one.
    """
    shapes, agree, filled = set(), 0, 0
    others = slice(rows[0], rows[-1]) if rows[-1] - rows[0] < len(rows) else rows[:-1]  # no copy
    for column in columns:
        if np.isnan(figure := column[rows[-1]]):
            continue
        filled += 1
        if filled > 2 * agree + 3:
            return 0
        terms = column[others]
        total = np.nansum(terms) if np.isnan(total := terms.sum()) else total
        if _close(figure, total) and np.count_nonzero(np.nan_to_num(terms)) > 1:
            agree += 1
            shapes.add(np.round(terms[:100] / figure, 3).tobytes())
    return len(shapes) if 2 * agree >= filled else 0
