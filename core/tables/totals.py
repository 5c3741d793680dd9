"""Rows that sum up other rows. Taken as data, one of them would outweigh the whole table."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from .grid import Rows
from .rows import Body
from .scanner import EMPTY, NUMBER, TEXT
from .spellings import Mask, matches

_SUM = (
    r"(grand[ _]?|sub[- ]?)?total(s|e|es|t)?|sum(me|a|ma)?|gesamt\w*|insgesamt|totaal|razem"
    r"|[合总小共累總] *[计計]|总和|汇总|итого|всего|сумма|합계"
)
_STATISTIC = (
    r"all|overall|mean|average|avg|median|min(imum)?|max(imum)?|std?\.? ?(dev)?|sd|variance"
    r"|standard deviation|count|rows|records|n|mittelwert|durchschnitt|moyenne|promedio|media"
    r"|平均[值数値]?|均值|中位数|最[大小][值値]|标准差|среднее|全[国省市]"
)
_TOTAL = rf"(?i)^({_SUM})( .*|[:：.(（].*)?$|[ -]totals?$"
_SUMMARY = rf"{_TOTAL}|^({_STATISTIC})[:：.]?$"
FOOT_ROWS = 12
MOST_SUSPECTS = 1000

Measure = Callable[..., Any]


def leave_out_totals(body: Body) -> None:
    if np.count_nonzero(body.keep) < 2 or NUMBER not in body.types:
        return
    data = body.keep.copy()
    data[_labelled_totals(body)] = False
    if np.count_nonzero(data) > 2:
        last = len(data) - 1 - int(data[::-1].argmax())
        data[last] = False
        data[last] = not _is_unnamed_total(body, last, data)
    body.leave_out("totals", body.kept(~data))


def _labelled_totals(body: Body) -> Rows:
    """Rows labelled as totals. Where the label may be a name, the figures must add up."""
    if not any((kinds[body.keep] == TEXT).any() for kinds in body.grid.kinds[:3]):
        return np.empty(0, np.intp)
    rows = np.flatnonzero(body.keep)
    total, suspect = _by_label(body, rows)
    places = np.flatnonzero(suspect)
    section = 0
    for place in places[:MOST_SUSPECTS]:
        summed = [rows[section:place][~total[section:place]]]
        measures: list[Measure] = [np.sum]
        if place == 0 or place >= len(rows) - FOOT_ROWS:
            summed.append(rows[~(total | suspect)])
        if place == len(rows) - 1:
            measures.append(np.mean)
        for others, measure in product(summed, measures):
            agree, filled = _agreement(body, rows[place], others, measure)
            total[place] |= 2 * agree > filled
        section = place + 1
    if total[places[:MOST_SUSPECTS]].all():
        total[places] = True
    return rows[total]


def _by_label(body: Body, rows: Rows) -> tuple[Mask, Mask]:
    """The rows whose label proves them totals, and those where it may be a name or a category."""
    grid = body.grid
    total, suspect = np.zeros((2, len(rows)), bool)
    for column in range(min(body.width, 3)):
        worded = np.flatnonzero(grid.kinds[column][body.keep] == TEXT)
        if not len(worded):
            continue
        labels = grid.texts(column, rows[worded]).dictionary_encode()
        codes = labels.indices.to_numpy()
        found = matches(labels.dictionary, _SUMMARY)[codes]
        places, codes = worded[found], codes[found]
        if body.types[column] != TEXT:
            # In place of the row's number or date it is a label. Further right it may be a typo.
            leading = body.leads(rows[places])[0] == column
            total[places[leading | (places >= len(rows) - FOOT_ROWS)]] = True
        elif len(places):
            suspect[places] = True
            words = labels.dictionary.take(codes)
            once = np.bincount(codes)[codes] == 1
            at_end = places - np.arange(len(places)) == len(rows) - len(places)
            names = len(labels.dictionary) == len(worded) > 5  # no label comes twice
            unlike_grade = matches(words, _TOTAL) | names | body.after_gap[rows[places]]
            unlike_firm = ~matches(words, r"(?i)^(total|sum) [^(]")  # as "Total Energies"
            total[places[once & at_end & unlike_grade & unlike_firm]] = True
            total[places[matches(words, r"(?i)^(sub[- ]?total|小[计計])")]] = True
    return total, suspect


def _is_unnamed_total(body: Body, last: int, others: Mask) -> bool:
    """Judge a last row by its figures. Chance makes sums too, in few rows or in one column."""
    agree, filled = _agreement(body, last, others, np.sum)
    if not agree:
        return False
    labels, count = body.grid.kinds[0], int(np.count_nonzero(others))
    unlabelled = labels[last] == EMPTY and (labels[others] != EMPTY).all()
    if unlabelled or (labels[last] == TEXT and body.types[0] != TEXT):
        return 2 * agree >= filled
    if labels[last] == TEXT and agree > 1:
        return count >= 3 and 2 * agree >= filled
    return agree == filled and count >= (3 if body.after_gap[last] else 5 if agree > 2 else 8)


@np.errstate(over="ignore", invalid="ignore")
def _agreement(body: Body, row: int, others: Rows | Mask, measure: Measure) -> tuple[int, int]:
    """In how many columns the row sums up the others, and in how many it was tried."""
    agree = filled = 0
    for column in np.flatnonzero(body.types == NUMBER):
        figure = body.grid.values[column, row]
        if np.isnan(figure):
            continue
        filled += 1
        if filled > 2 * agree + 3:  # an ordinary row is not worth a pass over the whole table
            break
        terms = body.grid.values[column]
        if others.dtype == bool:  # nearly the whole column, which is not worth a copy
            present = others & ~np.isnan(terms)
        else:
            terms = terms[others]
            present = ~np.isnan(terms)
        if figure and np.count_nonzero(present & (terms != 0)) >= 2:
            rounded = figure % 1 or measure is np.mean
            summary = measure(terms, where=present)
            agree += bool(np.isclose(figure, summary, 2e-3 if rounded else 1e-9, 0))
    return agree, filled
