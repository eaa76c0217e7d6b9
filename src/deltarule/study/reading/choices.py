"""Studies of choices: their labels, their missed trials, and what the options paid."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from deltarule.errors import InputError
from deltarule.options import Reading
from deltarule.study.names import label_key, whole_number
from deltarule.study.options_on_offer import OFFERED, by_slot, columns_of, offered_labels
from deltarule.study.reading.conversion import MISSING, to_labels, to_numbers
from deltarule.study.reading.draft import Draft, check_limit
from deltarule.study.reading.factors import filled_within_blocks
from deltarule.study.reading.offers import fill_offers, form_of, named_options, streams_of
from deltarule.study.reading.outcomes import ROUNDING
from deltarule.study.scale import Scale
from deltarule.wording import counted, listed

_NO_RESPONSE = re.compile(
    r"miss(ed)?|timed?out|too(slow|late)|late|no(resp(onse)?|choice|answer|key)|omi(tted|ssion)"
)
_CODE = re.compile(r"0|-[0-9]+|9+")


def settle_labels(draft: Draft, options: Reading, is_saved: bool) -> None:
    """Give each option one spelling, and leave a missed trial with no choice and no outcome."""
    data = draft.data
    slots = list(filter(OFFERED.fullmatch, draft.columns))
    of_options = ["choice", *slots, *data.columns.intersection(["best_option"])]
    spellings = _spell_alike(draft, of_options)
    _spell_alike(draft, list(data.columns.intersection(["context"])))
    stated = set(map(label_key, options.get("offered", ())))
    codes = set(map(label_key, options.get("missed", ())))
    if both := stated & codes:
        raise InputError(f"{listed(sorted(both))} is given to --offered and --missed. Choose one.")
    _name_columns_alike(draft, spellings)
    blanks = [label for key, label in spellings.items() if key in codes]
    if not is_saved:
        words = [s for key, s in spellings.items() if key not in stated | codes and _is_blank(key)]
        words = [word for word in words if f"payoff_{word}" not in data]
        _ask_about(draft, [word for word in words if _acts_like_an_option(data, word)])
        blanks += words
    if (is_coded := data["choice"].isin(blanks)).any():
        used = listed(map(repr, data.loc[is_coded, "choice"].unique()))
        draft.notes.append(
            f"Taken as missed: {counted(is_coded.sum(), 'trial')} with choice {used}."
        )
    for role in of_options:
        data[role] = data[role].mask(data[role].isin(blanks))
    is_missed = data["choice"].isna()
    for role in data.columns.intersection(["outcome", "forgone"]):
        if count := int((~np.isnan(to_numbers(data.loc[is_missed, role]).values)).sum()):
            draft.notes.append(
                f"The {role} was left out on {counted(count, 'missed trial')}, from which nothing "
                "is learned."
            )
        data[role] = data[role].mask(is_missed)


def _is_blank(key: str) -> bool:
    return key in MISSING or bool(_NO_RESPONSE.fullmatch(re.sub("[_-]", "", key)))


def _acts_like_an_option(data: pd.DataFrame, word: str) -> bool:
    """Whether choosing it had outcomes that differ, or had any while it was on offer."""
    rows = data[data["choice"] == word]
    n_outcomes = pd.Series(to_numbers(rows["outcome"], words=True).values).nunique()
    return n_outcomes > (0 if offered_labels(rows).eq(word).any(axis=None) else 1)


def _spell_alike(draft: Draft, roles: list[str]) -> dict[str, str]:
    """Turn these columns into labels, spelled as is commonest in the first that has them.

    Returns each label by its key.
    """
    spellings: dict[str, str] = {}
    renamed = {
        label: spellings.setdefault(label_key(label), whole_number(label))
        for role in roles
        for label in to_labels(draft.data[role]).value_counts().index
    }
    for role in roles:
        draft.data[role] = to_labels(draft.data[role], renamed)
    if merged := [f"{a!r} as {b!r}" for a, b in renamed.items() if whole_number(a) != b]:
        draft.notes.append(f"Labels that differ in case or spaces are one: {listed(merged)}.")
    return spellings


def _name_columns_alike(draft: Draft, spellings: dict[str, str]) -> None:
    for family in ("payoff", "stake"):
        for label, role in columns_of(list(draft.columns), family).items():
            name = f"{family}_{spellings.setdefault(label_key(label), label)}"
            if name != role and name in draft.data:
                raise InputError(f"{draft.source} has both {name} and {role}. Remove one.")
            draft.data.columns = pd.Index([name if c == role else c for c in draft.data])
            draft.columns[name] = draft.columns.pop(role)
    draft.roles = draft.roles.among(draft.columns)


def _ask_about(draft: Draft, suspects: list[str]) -> None:
    draft.refuse(
        draft.data["choice"].isin(suspects),
        lambda row: (
            f"the choice {row.choice!r} could be an option, or a code for a missed trial. If it is "
            f"a code, pass --missed={shlex.quote(row.choice)}; if not, name each option with "
            "--offered LABEL."
        ),
    )


def _possible_codes(data: pd.DataFrame) -> list[str]:
    """Choices that nothing else shows to be options, and that look or behave like missed trials."""
    counts = data["choice"].value_counts()
    if set(counts.index) <= {"0", "1"} or set(counts.index) <= {"-1", "1"}:
        return []
    n_outcomes = data.groupby("choice")["outcome"].nunique()
    forms = Counter(map(form_of, counts.index))

    def is_suspect(label: str) -> bool:
        is_rare, is_flat = counts[label] < counts.mean() / 2, n_outcomes[label] < 2
        if label == "0":  # with which options are often numbered, too
            return is_rare or is_flat
        if _CODE.fullmatch(label) and (label[0] == "-" or str(int(label) - 1) not in counts):
            return True
        stands_out = len(counts) > 2 and (counts[label] >= 5 or forms[form_of(label)] == 1)
        is_stray = len(counts) > 2 and counts[label] < counts.mean() / 20
        return n_outcomes[label] == 0 or is_stray or (is_rare and is_flat and stands_out)

    return list(filter(is_suspect, set(counts.index) - named_options(data)))


def settle_choices(draft: Draft, options: Reading, is_saved: bool) -> Scale:
    """Fill and check what was on offer and what it paid. Returns the outcomes' range."""
    data = draft.data
    if "forced" in data:
        data["forced"] = data["forced"].fillna(0.0)
    if "context" in data:
        data["context"] = filled_within_blocks(data, "context")
        draft.refuse(
            data["context"].isna() & data["choice"].notna(),
            "the context is missing. Fill it in, or pass --column context= to ignore the column.",
        )
    stated = options.get("offered", ())
    if (slots := offered_labels(data)).columns.empty:
        _refuse_continuous(draft)
        _ask_about(draft, [] if stated else _possible_codes(data))
        fill_offers(draft, stated)
    elif stated or not is_saved:
        _check_listed_options(draft, slots, stated)
    _check_offers(draft)
    if not is_saved:
        _refuse_forgotten_values(draft)
        if "outcome_scale" not in options:
            _refuse_odd_outcomes(draft)
    scale = _outcome_scale(draft, options, is_saved)
    _check_payoffs(draft, scale, is_saved)
    return scale


def _refuse_continuous(draft: Draft) -> None:
    choices = draft.data["choice"]
    if (count := choices.nunique()) > max(20, choices.count() / 2):
        raise InputError(
            f"{draft.source}: the column {draft.columns['choice']} has {count:,} different values "
            f"in {counted(choices.count(), 'trial')}, so it does not hold options that are chosen "
            "again and again. Name the one that does with --column choice=NAME; for a position on "
            "a scale, pass --column prediction=NAME."
        )


def _check_listed_options(draft: Draft, slots: pd.DataFrame, stated: Sequence[str]) -> None:
    """Beside columns of options, `--offered` only vouches for labels that look like codes."""
    keys = set(map(label_key, stated))
    if absent := keys - set(map(label_key, slots.stack().dropna().unique())):
        raise InputError(
            f"{draft.source} has columns that say what was on offer, and {listed(sorted(absent))} "
            "is not in them. Correct them, or leave out --offered."
        )
    spare = {*slots.iloc[:, 2:].stack().dropna().unique()} - {*draft.data["choice"].unique(), *keys}
    for code in sorted(filter(_CODE.fullmatch, spare)):
        draft.refuse(
            slots.eq(code).any(axis=1),
            f"{code} is on offer but nobody ever chose it. If it stands for no option, pass "
            f"--missed={code}; if it is one, --offered={code}.",
        )


def _check_offers(draft: Draft) -> None:
    data, slots = draft.data, offered_labels(draft.data)
    codes = pd.factorize(slots.to_numpy().ravel())[0].reshape(slots.shape)
    pairs = pd.DataFrame({"stream": streams_of(data).repeat(slots.shape[1]), "code": codes.ravel()})
    most = pairs[pairs["code"] >= 0].groupby("stream")["code"].nunique().max()
    check_limit(f"A block of {draft.source}", "options in a context", most)

    def on_offer(row: pd.Series) -> str:
        return listed(map(repr, row[slots.columns].dropna())) or "nothing"

    codes.sort(axis=1)
    draft.refuse(
        ((np.diff(codes) == 0) & (codes[:, 1:] >= 0)).any(axis=1),
        lambda row: (
            f"an option is offered twice ({on_offer(row)}). Correct it, or leave a cell empty "
            "where fewer were on offer."
        ),
    )
    is_answered = data["choice"].notna()
    draft.refuse(
        is_answered & ~slots.eq(data["choice"], axis=0).any(axis=1),
        lambda row: (
            f"the choice {row.choice!r} was not on offer ({on_offer(row)}). A choice must be the "
            "option's label, not its side or key. If this marks a missed trial, pass "
            f"--missed={shlex.quote(row.choice)}."
        ),
    )
    if "forgone" in data:
        draft.refuse(
            data["forgone"].notna() & (slots.count(axis=1) != 2),
            lambda row: (
                f"there is a forgone outcome, which needs exactly two options, but {on_offer(row)} "
                "count as on offer. Name the columns that hold each trial's two with --column "
                "offered_1=NAME --column offered_2=NAME, or pass --column forgone= to ignore it."
            ),
        )
    if "best_option" in data:
        is_free = is_answered & (data.get("forced", 0) != 1)
        draft.refuse(
            is_free
            & data["best_option"].notna()
            & ~slots.eq(data["best_option"], axis=0).any(axis=1),
            lambda row: (
                f"the best option {row.best_option!r} is not among those on offer "
                f"({on_offer(row)}). Label it as the choices are, leave the cell empty if none is "
                "best, or pass --column best_option= to ignore the column."
            ),
        )


def _refuse_forgotten_values(draft: Draft) -> None:
    """A test without feedback probes what was learned, which a new block or context would erase."""
    data = draft.data
    is_shown = data["outcome"].notna()
    is_untaught = data["choice"].notna() & ~is_shown.groupby(streams_of(data)).transform("any")
    if not is_untaught.any():
        return
    session = [data["participant"], data["session"]]
    is_untaught &= is_shown.groupby([*session, data["choice"].fillna("")]).transform("any")
    draft.refuse(
        is_untaught & (is_untaught.groupby(session).transform("sum") >= 10),
        "this choice is in a block or context with no outcomes, and values start afresh in each, "
        "so nothing learned could guide it. For a test phase, give it the block of its learning "
        "phase and no context, and name each trial's options with --column offered_1=NAME "
        "--column offered_2=NAME. Otherwise leave these rows out with --where.",
    )


def _refuse_odd_outcomes(draft: Draft) -> None:
    """A running total, or two codings of one win and loss."""
    data = draft.data.assign(stream=streams_of(draft.data)).dropna(subset=["choice", "outcome"])
    remedy = "If they are what each choice earned, give their range with --outcome-scale LOW HIGH."
    centred = data["outcome"] - data.groupby("stream")["outcome"].transform("mean")
    switched = data["choice"].ne(data["choice"].shift()) & data["stream"].diff().eq(0)
    now, last = centred[switched], centred.shift()[switched]
    if len(now) >= 20 and now @ last > 0.9 * np.sqrt((now @ now) * (last @ last)):
        raise InputError(
            f"{draft.source}: the outcomes ({draft.columns['outcome']}) follow on from each other "
            "whatever is chosen, like a running total. Name the column of each trial's own with "
            f"--column outcome=NAME. {remedy}"
        )
    own = data.groupby("participant")["outcome"].agg(["min", "max", "nunique", "size"])
    own = own[own["size"] >= 20]
    codings = own[own["nunique"] == 2].drop_duplicates(["min", "max"])
    if len(codings) > 1 and own["nunique"].max() == 2:
        examples = [
            f"{who} has {row['min']:g} and {row['max']:g}" for who, row in codings.iterrows()
        ]
        raise InputError(
            f"{draft.source}: the outcomes are coded in several ways ({'; '.join(examples[:2])}). "
            f"Code them alike. {remedy}"
        )


def _outcome_scale(draft: Draft, options: Reading, is_saved: bool) -> Scale:
    data = draft.data
    roles = [role for role in draft.columns if draft.roles.kinds[role] == "amount"]
    amounts = data[roles].where(data["choice"].notna(), axis=0)
    values = np.unique(amounts.to_numpy())
    values = values[~np.isnan(values)]
    if not is_saved and amounts.filter(["outcome", "forgone"]).stack().nunique() < 2:
        raise InputError(
            f"{draft.source}: every outcome ({draft.columns['outcome']}) is "
            f"{data['outcome'].max():g}, so there is nothing to learn from. Name the column of "
            "what each choice earned with --column outcome=NAME."
        )
    if "outcome_scale" in options:
        low, high = options["outcome_scale"]
        problem = f"is outside the scale {low:g} to {high:g}. Correct --outcome-scale"
    else:
        low, high = _without_codes(values)
        problem = (
            f"lies far from all others ({low:g} to {high:g}). If it was really paid, give the "
            "range with --outcome-scale LOW HIGH"
        )
    scale = Scale(float(low), float(high), float(high - low))
    for role in roles:
        draft.refuse(
            (amounts[role] - scale.middle).abs() > scale.width * (0.5 + ROUNDING),
            lambda row, role=role: (  # type: ignore[misc]
                f"{role} {row[role]:.10g} {problem}; if it marks a missing value, leave the cell "
                "empty."
            ),
        )
    return scale


def _without_codes(values: np.ndarray) -> tuple[float, float]:
    """The ends of sorted values, apart from a 99 or −999 that is unlike all the others."""
    is_nines = np.isin(abs(values), (9, 99, 999, 9999, 99999))
    if len(rest := values[~is_nines]) > 1:
        is_near = abs(values - rest.mean()) < 5 * np.ptp(rest)
        values = values[~is_nines | (is_near & ((values >= -9) | (rest[0] < 0)))]
    return values[0], values[-1]


def _check_payoffs(draft: Draft, scale: Scale, is_saved: bool) -> None:
    data, slots = draft.data, offered_labels(draft.data)
    labels = set(pd.unique(slots.to_numpy().ravel()))
    for family in ("payoff", "stake") * (not is_saved):
        for label, role in columns_of(draft.columns, family).items():
            draft.refuse(
                data[role].notna() & (label not in labels),
                f"{draft.columns[role]} gives a {family} for {label!r}, which is never on offer. "
                f"End the column's name with an option's label, or pass --column "
                f"{shlex.quote(role + '=')} to ignore it. If it is an option that nobody chose, "
                "name each option with --offered LABEL.",
            )
    is_answered = data["choice"].notna().to_numpy()[:, None]
    is_taken = slots.eq(data["choice"], axis=0).to_numpy()
    if (stakes := by_slot(data, "stake")) is not None:
        draft.refuse(
            (np.isnan(stakes) & slots.notna().to_numpy() & is_answered).any(axis=1),
            "an option on offer has no stake. Give every option a column stake_LABEL, filled "
            "wherever it is offered.",
        )
        if not np.nan_to_num(stakes).any():
            raise InputError(f"{draft.source}: every stake is 0. Remove the stakes' columns.")
    if (payoffs := by_slot(data, "payoff")) is not None:
        for role, is_its in (("outcome", is_taken), ("forgone", ~is_taken)):
            shown = data.reindex(columns=[role]).to_numpy(float)
            draft.refuse(
                (is_its & (abs(payoffs - shown) > ROUNDING * scale.width)).any(axis=1),
                f"the {role} differs from that option's payoff. A column payoff_LABEL holds what "
                "the option paid on this trial, not its mean or chance. Correct it, or pass "
                "--column payoff_LABEL= for each to ignore them.",
            )
