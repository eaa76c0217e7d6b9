"""Tables of per-participant values and their tests."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from deltarule.analysis.repeated_measures import DIFFERENCE, F_TEST, SHARE
from deltarule.report.effect_sentences import question_of
from deltarule.report.page import Block, Table, Terms
from deltarule.report.sections.value_figures import Values
from deltarule.study import ALL
from deltarule.wording import decimal, listed, number, probability, span, when, with_interval

MOST_MEDIAN_COLUMNS = 4
SYMBOLS = {
    "Kruskal-Wallis": "H",
    "Mann-Whitney": "U",
    "Wilcoxon": "W",
    "ANOVA": "F",
    F_TEST: "F",
    "rank correlation": "r",
    "robust regression": "z",
}
EFFECTS = {
    "epsilon squared": "ε²",
    "eta squared": "η²",
    "rank-biserial r": "r",
    "Cohen's d": "d",
    "Spearman r": "ρ",
    DIFFERENCE: "difference",
    SHARE: "partial η²",
}
SHADED = "Shaded rows have a corrected p below 0.05; brackets hold 95% intervals."
PRIMARY_NOTE = " Primary tests were named beforehand, and are corrected among themselves alone."


def tables(values: Values) -> Iterator[Block]:
    tests = values.tests
    omnibus = tests[tests["question"] == "groups"]
    others = tests[tests["overall"] & (tests["question"] != "groups")]
    if len(omnibus):
        yield _between_groups(values, omnibus)
        if pairs := list(_differing_pairs(values, omnibus)):
            yield "The pairs behind these differences, with p corrected over each row's pairs:"
            yield Terms(pairs)
    if len(others):
        caption = f"{values.subject}: tests of everyone, corrected by kind of question. "
        yield Table(_listing(values, others), caption + _notes(values, others), others["found"])
    if len(tests):
        yield every_test(values, f"All {len(tests):,} tests, with their families")
    if values.people["participant"].nunique() == 1:
        yield Table(_one_person(values), f"{values.subject}.{values.footnote}")
    else:
        secondary = len(omnibus) or (values.model and values.contents.run.get("hierarchical"))
        fold = when(secondary, "Medians, quartiles, means and SDs")
        yield Table(_summary(values), f"{values.subject}, summarised.{values.footnote}", fold=fold)


def every_test(values: Values, fold: str) -> Table:
    tests = values.tests
    frame = _listing(values, tests)
    frame.insert(2, "groups", tests["groups"])
    frame["family"] = family_kinds(tests["family"])
    caption = f"{SHADED} Pairs of groups are corrected measure by measure.{values.footnote}"
    return Table(frame, caption, tests["found"], fold)


def family_kinds(families: pd.Series) -> pd.Series:
    """Pairs of groups or levels have a family for each value, and those are told as one."""
    return families.str.replace(r"(?s)(pairs of (groups|levels)) \(.*", r"\1", regex=True)


def status(rows: pd.DataFrame, chosen_model: pd.Series | bool) -> dict[str, pd.Series]:
    """A column that says which tests are primary, if any is."""
    if not rows["primary"].any():
        return {}
    labels = pd.Series("exploratory", rows.index).mask(rows["primary"], "primary")
    flagged = rows["primary"] & chosen_model
    return {"status": labels.mask(flagged, "primary, in a model chosen on these data")}


def _notes(values: Values, tests: pd.DataFrame) -> str:
    label = when(tests["exploratory"].any(), " The tests are exploratory.")
    return f"{SHADED}{PRIMARY_NOTE if tests['primary'].any() else label}{values.footnote}"


def _names(values: Values, rows: pd.DataFrame) -> pd.DataFrame:
    names = [
        values.label(measure) + when(condition != ALL, f", {condition}")
        for measure, condition in zip(rows["measure"], rows["condition"], strict=True)
    ]
    return pd.DataFrame({"parameter" if values.model else "measure": names}, rows.index)


def _results(tests: pd.DataFrame) -> dict[str, Any]:
    rows = list(tests.itertuples())
    return {
        "statistic": [_statistic(row) for row in rows],
        "effect": [_effect(row) for row in rows],
        "p": tests["p"].map(probability),
        "Corrected p": tests["p_adjusted"].map(probability),
        **status(tests, tests["exploratory"]),
    }


def _statistic(test: Any) -> str:
    symbol = SYMBOLS.get(test.test, "t")
    if symbol == "z" and pd.notna(test.df):  # as in results saved with a biweight regression
        symbol = "t"
    freedom = [] if pd.isna(test.df) else [f"{round(test.df, 1):g}"]
    if symbol == "F":
        freedom.insert(0, f"{test.df_effect if test.test == F_TEST else test.n - 1 - test.df:g}")
    value = f"{test.statistic:.10g}" if symbol in "UW" else decimal(test.statistic)
    return f"{symbol}({', '.join(freedom)}) = {value}" if freedom else f"{symbol} = {value}"


def _effect(test: Any) -> str:
    form = number if test.effect in ("slope", DIFFERENCE) else decimal
    size = with_interval(test.effect_size, test.effect_low, test.effect_high, form)
    return f"{EFFECTS.get(test.effect, 'b')} = {size}"


def _listing(values: Values, tests: pd.DataFrame) -> pd.DataFrame:
    asked = [question_of(row, sides=True) for row in tests.itertuples()]
    return _names(values, tests).assign(question=asked, n=tests["n"], **_results(tests))


def _between_groups(values: Values, tests: pd.DataFrame) -> Table:
    frame, groups = _names(values, tests), values.contents.groups
    with_medians = len(groups) <= MOST_MEDIAN_COLUMNS
    medians = values.people.groupby(["measure", "condition", "group"])["value"].median()
    for group in groups if with_medians else ():
        keys = zip(tests["measure"], tests["condition"], strict=True)
        # The space keeps a group's name as it is, and apart from the other headings.
        frame[f"{group} "] = [medians.get((*key, group)) for key in keys]
    sizes, families = span(tests["n"]), listed(f"“{name}”" for name in tests["family"].unique())
    caption = (
        f"{values.subject}: {when(with_medians, 'medians and ')}{listed(tests['test'].unique())} "
        f"tests of the groups (n = {sizes}), corrected within {families}. "
    )
    return Table(frame.assign(**_results(tests)), caption + _notes(values, tests), tests["found"])


def _differing_pairs(values: Values, omnibus: pd.DataFrame) -> Iterator[tuple[str, str]]:
    tests, groups = values.tests, values.contents.groups
    pairs = tests[(tests["question"] == "pair of groups") & (tests["term"] == "") & tests["found"]]
    found = omnibus[omnibus["found"]]
    for test, name in zip(found.itertuples(), _names(values, found).iloc[:, 0], strict=True):
        own = pairs[(pairs["measure"] == test.measure) & (pairs["condition"] == test.condition)]
        below: dict[str, list[str]] = {}
        for pair in own.itertuples():
            higher, lower = (pair.first, pair.second)[:: 1 if pair.effect_size > 0 else -1]
            below.setdefault(higher, []).append(lower)
        above: dict[str, list[str]] = {}
        for higher, lowers in below.items():
            above.setdefault(listed(sorted(lowers, key=groups.index)), []).append(higher)
        if above:
            yield name, "; ".join(f"{listed(high)} > {low}" for low, high in above.items())


def _one_person(values: Values) -> pd.DataFrame:
    rows = values.long.dropna(subset="value")
    frame = _names(values, rows)
    if rows["session"].nunique() > 1:
        frame["session"] = rows["session"]
    if not values.model:
        return frame.assign(value=rows["value"])
    frame["Estimate [95% interval]"] = [
        with_interval(r.value, r.low, r.high) for r in rows.itertuples()
    ]
    return frame


def _summary(values: Values) -> pd.DataFrame:
    order = {group: place for place, group in enumerate(values.contents.groups)}
    people = values.people.sort_values("group", key=lambda names: names.map(order), kind="stable")
    each = people.groupby(["measure", "condition", "group"], sort=False)["value"]
    table = each.agg(n="size", median="median", mean="mean", SD="std")
    table.insert(2, "lower_quartile", each.quantile(0.25))
    table.insert(3, "upper_quartile", each.quantile(0.75))
    table = table.reset_index()
    table = table.iloc[
        table.groupby(["measure", "condition"], sort=False).ngroup().argsort(kind="stable")
    ]
    return _names(values, table).join(table.loc[:, "group":])
