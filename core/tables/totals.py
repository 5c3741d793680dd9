"""Rows that sum up other rows. Taken as data, one of them would outweigh the whole table."""

import numpy as np
import pyarrow.compute as pc

from .grid import Rows
from .rows import Body
from .scanner import EMPTY, NUMBER, TEXT
from .spellings import matches

_SUM = (
    r"(grand[ _]?|sub[- ]?)?total(s|e|es|t)?|sum(me|a|ma)?|gesamt\w*|insgesamt|totaal|razem"
    r"|[合总小共累總] *[计計]|总和|汇总|итого|всего|сумма|합계"
)
_STATISTIC = (
    r"all|overall|mean|average|avg|median|min(imum)?|max(imum)?|std?\.? ?(dev)?|sd|variance"
    r"|standard deviation|count|rows|records|n|mittelwert|durchschnitt|moyenne|promedio|media"
    r"|平均[值数値]?|均值|中位数|最[大小][值値]|标准差|среднее"
)
_TOTAL = rf"(?i)^({_SUM})( .*|[:：.(（].*)?$|[ -]totals?$"
_SUMMARY = rf"{_TOTAL}|^({_STATISTIC})[:：.]?$"
FOOT_ROWS = 12


def leave_out_totals(body: Body) -> None:
    grid = body.grid
    rows = np.flatnonzero(body.keep)
    numeric = np.flatnonzero(body.types == NUMBER)
    if len(rows) < 2 or not len(numeric):
        return
    total = np.zeros(len(rows), bool)
    foot = np.arange(len(rows)) >= len(rows) - FOOT_ROWS
    hinted = np.zeros(len(rows), bool)  # labelled as a summary, in a column of other words
    for column in range(min(body.width, 3)):
        worded = np.flatnonzero(grid.kinds[column, rows] == TEXT)
        if not len(worded):
            continue
        labels = grid.texts(column, rows[worded])
        found = matches(labels, _SUMMARY)
        places, labels = worded[found], labels.filter(found)
        if body.types[column] != TEXT:
            # A word that stands for the row's number or date is a label. Further right it may be
            # a broken cell.
            total[places[(body.leads(rows[places])[0] == column) | foot[places]]] = True
        elif len(places):
            sums = matches(labels, _TOTAL)
            hinted[places] = True
            codes = labels.dictionary_encode().indices.to_numpy()
            once = np.bincount(codes)[codes] == 1
            at_end = places - np.arange(len(places)) == len(rows) - len(places)
            names = pc.count_distinct(grid.texts(column, rows[-1000:])).as_py()
            unlike_category = sums | (names == len(rows[-1000:]) > 5) | body.after_gap[rows[places]]
            bare = ~matches(labels, r"(?i)^(total|sum) [^(]")  # "Total Energies" is a name
            total[places[once & at_end & unlike_category & bare]] = True
            total[places[matches(labels, r"(?i)^(sub[- ]?total|小[计計])")]] = True
    _mark_by_arithmetic(body, rows, numeric, total, hinted)
    body.leave_out("totals", rows[total])


def _mark_by_arithmetic(
    body: Body, rows: Rows, numeric: Rows, total: np.ndarray, hinted: np.ndarray
) -> None:
    """Mark the labelled rows, and a last row under any name, whose figures are sums or means."""

    def agreeing(place: int, others: Rows, measure: str = "sum") -> tuple[int, int]:
        """In how many columns the row sums up the others, and how many it has filled."""
        agree = filled = 0
        for column in numeric:
            values = body.grid.values[column]
            if np.isnan(figure := values[rows[place]]):
                continue
            filled += 1
            if filled > agree + 3:
                break
            # Other rows mostly lie side by side, and then need no copy.
            run = others[-1] - others[0] + 1 == len(others)
            terms = values[others[0] : others[-1] + 1] if run else values[others]
            terms = terms[~np.isnan(terms)]
            if figure and np.count_nonzero(terms) >= 2:
                exact = terms.sum() if measure == "sum" else terms.mean()
                agree += bool(
                    abs(figure - exact) <= (1e-6 if measure == "sum" else 5e-3) * abs(exact)
                )
        return agree, filled

    section = 0
    for place in np.flatnonzero(hinted)[:1000]:
        data = ~(total | hinted)
        above = rows[section:place][data[section:place]]
        for others in (above, rows[data]) if place in (0, len(rows) - 1) else (above,):
            for measure in ("sum", "mean") if place == len(rows) - 1 else ("sum",):
                if len(others) and not total[place]:
                    agree, filled = agreeing(place, others, measure)
                    total[place] = 2 * agree > filled
        section = place + 1

    data = np.flatnonzero(~total)
    if len(data) < 3:
        return
    last, others = data[-1], rows[data[:-1]]
    agree, filled = agreeing(last, others)
    kinds = body.grid.kinds[: body.width]
    label = kinds[0, rows[last]]
    unlabelled = label == EMPTY and (kinds[0, others] != EMPTY).all()
    marked = unlabelled or (label == TEXT and body.types[0] != TEXT)
    if marked or body.after_gap[rows[last]]:
        total[last] = agree > 0 and 2 * agree >= filled
    else:  # a coincidence is likely in a few rows, or in one column
        total[last] = agree == filled > 0 and len(others) >= (5 if agree > 1 else 10)
