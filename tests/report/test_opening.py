"""Each sentence of the opening is read back, and must agree in sign and value with its table.

The studies are random: their groups, factors, effects, gaps, tests and primary names. A sentence
that no pattern here can read fails, so a new kind of finding needs its check.
"""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import deltarule as dr
from deltarule.analysis.measures import over_conditions, per_person
from deltarule.inference.draws import population_of
from deltarule.paradigms import PARADIGMS
from deltarule.report import findings
from deltarule.wording import decimal, in_words, number, p_value, probability

N = r"−?[\d,]*\.?\d+(?:e.\d+)?"
P = r"(?P<p>corrected p [=<>] [\d.]+)"
INTERVAL = rf"by (?P<by>{N})(?: a unit)? \(95% interval (?P<low>{N}) to (?P<high>{N})"
SUBJECT = r"(?:the effect of (?P<difference>.+\)) on )?(?P<subject>.+?)(?: \(in (?P<at>[^()]+)\))?"
PLACE = r"(?:in session|in condition|in|with \w+ =)"
SIDES = rf"(?P<way>higher|lower) {PLACE} (?P<a>.+?) than {PLACE} (?P<b>.+?)"
SIZE = rf"(?P<effect>[\w' -]+) = (?P<size>{N})"
CENTRES = rf"(?P<kind>median|mean)s (?P<upper>{N}) and (?P<lower>{N})"
NULL = r"(?P<way>above|below) (?P<null>\S+)"
MODELS = {"prediction": "fixed-rate", "rating": "rw1", "choice": "q1"}
AVERAGED = " (averaged over conditions)"
TURNED = {"higher": "lower", "lower": "higher"}
PLANTED = {"choice": "inverse_temperature"}
FACTORS = [
    {},
    {"drug": ["placebo", "active"], "load": ["low", "high"]},
    {"session": [1, 2], "dose": [0, 1, 2]},
]


def random_study(paradigm, seed):
    rng, task = np.random.default_rng([seed, len(paradigm)]), PARADIGMS[paradigm].tasks[0]
    model = dr.get_model(MODELS.get(paradigm, task.model))
    name = PLANTED.get(paradigm) or next(filter(model.is_free, model.learner.parameters))
    usual = population_of(model, task.scale).set_index("parameter").at[name, "mean"]
    labels = ["old", "young", "mid"][: 1 + (seed + 1 + seed // 3) % 3]
    groups = {label: {name: usual * rng.uniform(0.4, 0.8)} for label in labels}
    factors = FACTORS[seed % len(FACTORS)]
    places = [{factor: rng.choice(levels)} for factor, levels in factors.items()]
    places += [each | {"group": "old"} for each in places[:1]]
    places += [places[0] | places[1]] if factors else [{"group": "old"}]
    amounts = usual * np.r_[0.6, rng.choice([-0.1, 0.15], len(places) - 1)]
    shifts = [(name, amount, where) for amount, where in zip(amounts, places, strict=True)]
    people = 30 if paradigm == "choice" else 9  # a choice says less than a position
    options = {"factor": factors, "correlation": 0.95} if factors else {}
    study = dr.simulate(
        task, model, people, trials=40, groups=groups, shift=shifts, seed=seed, **options
    )
    rates = study.true_parameters.query("parameter == @name").groupby("participant")["value"].mean()
    age = 40 + rng.choice([-20, 20]) * rates / usual + rng.normal(0, 2, len(rates))
    data = study.data.assign(age=study.data["participant"].map(age))
    data = data.drop(columns="noise_sd", errors="ignore")  # its regression is slow to compile
    data = data[(data["session"] == "1") | (data["participant"] != "sim001")]
    return replace(study.study, data=data.reset_index(drop=True), covariates=("age",)), model, name


class Reader:
    """Holds a sentence against the tables, by plain pandas."""

    def __init__(self, results):
        self.tables, self.run, self.read = results.tables, results.run, []

    def check(self, sentence):
        label = r"(?:(?P<label>Primary|Exploratory): )?(?:[Uu]nder (?P<model>[^ ,]+), )?"
        also = r"(?:, and it goes the same way in (?P<also>.+))?\."
        sentence = sentence.replace(" (poorly recovered)", "")
        self.is_averaged = AVERAGED in sentence
        sentence = sentence.replace(AVERAGED, "")
        for pattern, check in self.patterns():
            if match := re.fullmatch(label + pattern + also, sentence, re.IGNORECASE):
                check({key: text for key, text in match.groupdict().items() if text})
                return self.read.append(check.__name__)
        pytest.fail(f"No pattern reads: {sentence}")

    def patterns(self):
        whole = rf"there is an effect of (?P<term>.+?) on (?P<whole>.+?) \({P}\): most clearly, "
        return [
            (rf"{whole}{SUBJECT} is {SIDES}, {INTERVAL}\)", self.several_levels),
            (rf"{SUBJECT} is {SIDES}, {INTERVAL}; {P}\)", self.difference),
            (rf"{SUBJECT} (?P<way>rises|falls) with (?P<x>\w+), {INTERVAL}; {P}\)", self.slope),
            (rf"{SUBJECT} (?P<way>rises|falls) with (?P<x>\w+) \({SIZE}; {P}\)", self.slope),
            (rf"{SUBJECT} is {SIDES}, by (?P<by>{N}) \({CENTRES}; {P}\)", self.groups),
            (rf"{SUBJECT} tends to be {SIDES} \({SIZE}, though with {CENTRES}; {P}\)", self.groups),
            (rf"{SUBJECT} differs between the groups \({P}\): (?P<rest>.+?)", self.many_groups),
            (rf"{SUBJECT} is {SIDES}, by a (?P<kind>\w+) of (?P<by>{N}) \({P}\)", self.change),
            (rf"{SUBJECT} tends to be {SIDES} \({SIZE}; {P}\)", self.change),
            (rf"{SUBJECT} is {NULL}, by a (?P<kind>\w+) of (?P<by>{N}) \({P}\)", self.baseline),
            (rf"{SUBJECT} tends to be {NULL} \({SIZE}; {P}\)", self.baseline),
            (
                rf"no (?:other )?\w+ was found to differ between the groups \((?:smallest )?{P}\)",
                self.none,
            ),
            (
                rf"no effect on any [\w ]+ was found for (?P<terms>.+) \((?:smallest )?{P}\)",
                self.none,
            ),
            (rf"no effect was found for .+\] \((?:smallest )?{P}\)", self.none_primary),
            (r"the medians are (?P<values>.+?)(?: \(in (?P<at>.+)\))?", self.medians),
            (r"the population means, with 95% intervals, are (?P<values>.+)", self.means),
            (r"the model (?P<name>\S+) was fitted to (?P<n>\d+) participants, .*", self.fitted),
            (r"of (?P<n>\d+) models, (?P<name>\S+) describes the data best(?P<rest>.+)", self.best),
            (r"of \d+ models, none wins. One method favours (?P<name>\S+):(?P<rest>.+)", self.tied),
            (r"on held-out trials (?P<name>\S+) predicts best(?P<rest>.+)", self.held_out),
            (
                r"(?P<a>\w+) is (?P<way>above|below) (?P<b>\w+) \((?P<rest>medians.+)",
                self.asymmetry,
            ),
            (r"under the runner-up, (?P<name>\S+), (?P<rest>.+)", self.runner_up),
            (r"the tests of parameters are exploratory, .+", self.exploratory),
            (r"fits to simulated data recover (?P<rest>.+)", self.recovery),
            (r"simulated from its fits, (?P<name>\S+) (?P<rest>.+)", self.checks),
            (r"test-retest reliability \(ICC\) (?P<rest>.+)", self.reliability),
            (r"named beforehand as primary: .+, with (?P<n>\d+) tests? in .+", self.named),
            (r"the tables have (?P<n>\d+) more effects? on [\w ]+", self.more),
        ]

    def long(self, said):
        if "model" in said:
            rows = self.tables["parameters"].query("model == @said['model']")
            return rows.rename(columns={"parameter": "measure", "estimate": "value"})
        return pd.concat(
            [self.tables[name] for name in ("measures", "regression") if name in self.tables]
        )

    def tests(self, said):
        """With the rows of a population in the same form."""
        if "model" in said and self.run["hierarchical"]:
            names = {"parameter": "measure", "level": "first", "reference": "second"}
            names |= {"estimate": "effect_size", "low": "effect_low", "high": "effect_high"}
            rows = self.tables["population"].dropna(subset="p").rename(columns=names)
            question = np.where(rows["kind"] == "group", "groups", "factor")
            return rows.assign(
                question=question, term=rows["factor"], groups="all", condition="all"
            )
        return self.tables["tests"].query("model == @said.get('model', '')")

    def rows(self, said, subject="subject", **where):
        name = re.sub("^the (population mean of|weight) ", "", said[subject], flags=re.IGNORECASE)
        rows = self.tests(said)
        rows = rows[rows["measure"].map(in_words).str.lower() == in_words(name).lower()]
        for column, value in ({"condition": said.get("at", "all")} | where).items():
            rows = rows[rows[column].isin([value] if isinstance(value, str) else value)]
        return rows

    def one(self, said, rows):
        """The test that a sentence tells, which must be a finding with that p, label and size."""
        [row] = rows.itertuples()
        assert row.p_adjusted < 0.05
        assert said["p"] == p_value(row.p_adjusted, "corrected p")
        assert row.primary == (said.get("label") == "Primary")
        assert said.get("size", decimal(row.effect_size)) == decimal(row.effect_size)
        if "also" in said:
            others = self.tests(said).query("measure == @row.measure and groups == @row.groups")
            others = others.query("question == @row.question and term == @row.term")
            others = others[[name in said["also"] for name in others["condition"]]]
            assert len(others)
            assert (
                (others["effect_size"] * row.effect_size > 0) & (others["p_adjusted"] < 0.05)
            ).all()
        return row

    def signed(self, said, row):
        sign = 1 if said["way"] in ("higher", "rises", "above") else -1
        assert sign * row.effect_size > 0
        if "low" in said:
            limits = sorted([sign * row.effect_low, sign * row.effect_high])
            shown = [said[key] for key in ("by", "low", "high")]
            assert shown == list(map(number, [sign * row.effect_size, *limits]))
        return sign

    def sides(self, said):
        return {"first": said["a"], "second": said["b"], "difference": said.get("difference", "")}

    def difference(self, said):
        where = {"question": ["factor", "groups"], "groups": "all", **self.sides(said)}
        self.signed(said, self.one(said, self.rows(said, **where)))

    def several_levels(self, said):
        self.one(said, self.rows(said, "whole", question="factor", groups="all", term=said["term"]))
        where = {"question": "pair of levels", "term": said["term"], **self.sides(said)}
        [row] = self.rows(said, "whole", **where).itertuples()
        self.signed(said, row)

    def slope(self, said):
        rows = self.rows(said, groups="all", difference=said.get("difference", ""))
        self.signed(said, self.one(said, rows[rows["term"].str.endswith(said["x"])]))

    def values(self, said, measure, condition):
        """With the correction for gaps, which has tests of its own."""
        rows = (
            over_conditions(self.long(said), {})
            if self.is_averaged
            else per_person(self.long(said))
        )
        rows = rows.query("measure == @measure and condition == @condition")
        return rows.set_index(["group", "participant"])["value"]

    def compared(self, said):
        """The test of groups that a sentence tells, and each person's value in it."""
        if change := re.fullmatch(r"the change in (.+) \((.+) - (.+)\)", said["subject"], re.I):
            where = {"question": "groups x conditions", "term": f"{change[2]} - {change[3]}"}
            row = self.one(said, self.rows(said | {"subject": change[1]}, **where))
            values = self.values(said, row.measure, change[2]) - self.values(
                said, row.measure, change[3]
            )
        else:
            row = self.one(said, self.rows(said, question="groups"))
            values = self.values(said, row.measure, row.condition)
        return row, values.dropna(), "mean" if "parametric" in self.run["options"] else "median"

    def groups(self, said):
        row, values, kind = self.compared(said)
        order = (values if kind == "mean" else values.rank()).groupby("group").mean()
        assert (len(order), said["kind"]) == (2, kind)
        sign = 1 if said["way"] == "higher" else -1
        assert sign * (order[said["a"]] - order[said["b"]]) > 0
        if "size" in said:
            self.signed(said, row)
        upper, lower = values.groupby("group").agg(kind)[[said["a"], said["b"]]]
        assert (said["upper"], said["lower"]) == (number(upper), number(lower))
        assert said.get("by") == (number(upper - lower) if sign * (upper - lower) > 0 else None)

    def many_groups(self, said):
        _, values, kind = self.compared(said)
        centres = values.groupby("group").agg(kind)
        if said["rest"].startswith("every"):
            [centre], ranks = centres.unique(), values.rank().groupby("group").mean()
            assert said["rest"] == (
                f"every {kind} is {number(centre)}, but the mean rank is highest in "
                f"{ranks.idxmax()} and lowest in {ranks.idxmin()}"
            )
            return
        verb, rest = re.fullmatch(rf"the {kind}s (are|run from) (.+)", said["rest"]).groups()
        shown, named = zip(
            *re.findall(rf"({N}) in (.+?)(?:, | and | down to |$)", rest), strict=True
        )
        assert list(shown) == [number(centres[group]) for group in named]
        ordered = sorted(centres, reverse=True)
        assert list(centres[list(named)]) == (
            ordered if verb == "are" else ordered[:: len(ordered) - 1]
        )

    def change(self, said):
        row = self.one(
            said, self.rows(said, question="conditions", groups="all", **self.sides(said))
        )
        first, second = (self.values(said, row.measure, said[side]) for side in "ab")
        sign = self.signed(said, row)
        assert "by" not in said or said["by"] == number(sign * (first - second).agg(said["kind"]))

    def baseline(self, said):
        row = self.one(said, self.rows(said, question="baseline", groups="all"))
        assert float(said["null"].replace("zero", "0")) == float(row.term)
        sign, values = self.signed(said, row), self.values(said, row.measure, row.condition)
        if "by" in said:
            assert said["by"] == number(sign * (values.agg(said["kind"]) - float(row.term)))

    def nothing_in(self, said, rows):
        assert rows["p_adjusted"].min() >= 0.05
        assert said["p"] == p_value(rows["p_adjusted"].min(), "corrected p")

    def none(self, said):
        rows = self.tests(said)
        rows = rows[~rows["measure"].str.contains("~")]
        rows = rows[~rows.groupby(["measure", "question", "term"])["primary"].transform("any")]
        if "terms" not in said:
            return self.nothing_in(said, rows.query("question == 'groups'"))
        is_named = rows["term"].isin(re.split(", | and ", said["terms"]))
        return self.nothing_in(
            said, rows[is_named].query("groups == 'all' and question != 'pair of levels'")
        )

    def none_primary(self, said):
        self.nothing_in(said, self.tests(said).query("primary and p_adjusted >= 0.05"))

    def medians(self, said):
        model = self.run.get("tested_model")
        is_of_model = model and any(
            f"{name} " in said["values"] and "_" in name
            for name in self.tables["models"]["parameter"]
        )
        said |= {"model": model} if is_of_model else {}
        names = {in_words(name): name for name in self.long(said)["measure"]}
        for name, value in re.findall(
            rf"(?:^|, | and )([\w ]+?) ({N})(?=,| and|$)", said["values"]
        ):
            values = self.values(said, names[in_words(name)], said.get("at", "all"))
            assert value == number(values.median())

    def means(self, said):
        for row in self.tables["population"].query("term == 'mean'").itertuples():
            numbers = map(number, [row.estimate, row.low, row.high])
            assert "{} {} [{}, {}]".format(row.parameter, *numbers) in said["values"]

    def fitted(self, said):
        fits = self.tables["fits"].query("model == @said['name'] and status == 'ok'")
        assert int(said["n"]) == fits["participant"].nunique()

    def best(self, said):
        rows = self.tables["comparison"].query("group == 'all'").sort_values("summed_bic")
        first, second = rows.iloc[0], rows.iloc[1]
        assert (int(said["n"]), said["name"]) == (len(rows), first["model"])
        lead = number(second["summed_bic"] - first["summed_bic"])
        assert f"is {lead} below that of {second['model']}" in said["rest"]
        assert f"ranked first for {first['n_best']} of {first['n']}" in said["rest"]

    def tied(self, said):
        rows = self.tables["comparison"].query("group == 'all'").set_index("model")
        rival = rows["exceedance"].idxmax()
        assert said["name"] == rows["summed_bic"].idxmin() != rival
        lead = number(rows.at[rival, "summed_bic"] - rows["summed_bic"].min())
        assert f"is {lead} below that of {rival}," in said["rest"]
        chance = probability(rows.at[rival, "protected_exceedance"])
        assert f"it prefers {rival} (protected exceedance probability {chance})" in said["rest"]

    def held_out(self, said):
        fits = self.tables["fits"].groupby(["participant", "model"]).sum(numeric_only=True)
        scores = fits["held_out_log_likelihood"].unstack()
        best, second, *_ = scores.sum().sort_values(ascending=False).index
        leads = scores[best] - scores[second]
        lead, error, median = map(number, [leads.sum(), leads.sem() * len(leads), leads.median()])
        assert said["name"] == best
        assert (
            f"is {lead} above that of {second} (standard error {error}; median over participants "
            f"{median})"
        ) in said["rest"]
        agrees = fits["bic"].unstack().sum().idxmin() == best
        assert ("puts the same model first" in said["rest"]) == agrees
        below = (scores[best] < fits["chance_log_likelihood"].unstack()[best]).sum()
        assert f"{best}, {below} of {len(scores)} participants score" in said["rest"]

    def asymmetry(self, said):
        told = re.findall(rf"(?:^|\((\S+): )medians ({N}) and ({N}), {P}", said["rest"])
        signs = []
        for model, *medians, p in told:
            own = {"model": model or said["model"]}
            where = {"question": "contrast", "groups": "all", "first": said["a"]}
            [row] = self.rows(own | {"subject": f"{said['a']} - {said['b']}"}, **where).itertuples()
            assert p == p_value(row.p_adjusted, "corrected p")
            assert medians == [number(self.values(own, said[x], "all").median()) for x in "ab"]
            signs.append(np.sign(row.effect_size) * (row.p_adjusted < 0.05))
        assert signs[0] == (1 if said["way"] == "above" else -1)
        verdicts = {1: "survives", 0: "does not survive", -1: "reverses with"}
        for sign in signs[1:]:
            assert f"The difference {verdicts[sign * signs[0]]} control" in said["rest"]

    def runner_up(self, said):
        again = self.tests({"model": said["name"]}).query("p_adjusted < 0.05")
        held = re.match(r"this holds for (.+?)(?: but not|;|$)", said["rest"])[1]
        assert set(re.findall(r"[a-z]+_[a-z_]+", held)) <= set(again["measure"])

    def exploratory(self, said):
        assert self.tests({"model": self.run["tested_model"]})["exploratory"].all()

    def recovery(self, said):
        rows = self.tables["recovery"].query("model == @self.run['tested_model']")
        good = rows.loc[rows["recovers"].astype(bool), "correlation"]
        share = "all" if len(good) == len(rows) else f"{len(good)} of"
        assert said["rest"].startswith(f"{share} {len(rows)} parameters (r ")
        assert f" {decimal(good.min())})" in said["rest"]

    def checks(self, said):
        missed, _, kept = said["rest"].partition(". ")[0].partition("reproduces ")
        checks = self.tables["checks"].query("model == @said['name']")
        for measure, rows in checks.groupby("measure"):
            sizes = rows.loc[rows["verdict"] != "inside", "z"].abs()
            told = re.search(rf"(?:on|,|and) {in_words(measure)} \(by ([^)]+)\)", missed)
            assert bool(told) == bool(len(sizes))
            if told and sizes.notna().all():
                assert told[1].endswith(f"{number(sizes.max(), 2)} predictive SDs")
            assert not told or in_words(measure) not in re.split(", | and ", kept)

    def reliability(self, said):
        rows = self.tables["reliability"]
        for text, column in zip(
            said["rest"].split("hierarchical model"), ["icc", "joint"], strict=False
        ):
            told = re.findall(rf"({N}) for the", text)
            assert (told[0], told[-1]) == (decimal(rows[column].min()), decimal(rows[column].max()))

    def named(self, said):
        tables = [self.tables[name] for name in ("tests", "population") if name in self.tables]
        assert int(said["n"]) == sum(table["primary"].sum() for table in tables)

    def more(self, said):
        assert 0 < int(said["n"]) < (self.tests(said)["p_adjusted"] < 0.05).sum()


def read(results):
    reader = Reader(results)
    for sentence in findings(results.tables, results.run):
        reader.check(sentence)
    return set(reader.read)


@pytest.mark.slow
@pytest.mark.parametrize(("place", "paradigm"), list(enumerate(PARADIGMS)))
def test_the_opening_agrees_with_the_tables(place, paradigm):
    kinds = read(dr.describe(random_study(paradigm, 3 * place)[0], parametric=place % 2 == 0))
    study, model, name = random_study(paradigm, 3 * place + 1 + place % 2)
    primary = f"parameter:{name}" if place in (1, 2) else None
    kinds |= read(dr.analyze(study, model, recovery=0, starts=2, primary=primary))
    assert kinds & {"difference", "several_levels"}
    assert kinds >= {"none", "checks"}


@pytest.mark.slow
def test_so_does_that_of_a_hierarchical_fit():
    study, model, _ = random_study("prediction", 1)
    options = {"hierarchical": "em", "within": ["learning_rate=drug", "learning_rate=load"]}
    results = dr.analyze(study, model, recovery=0, fix={"update_noise": 0.1}, **options)
    assert read(results) >= {"difference", "slope", "means"}
    assert "the population mean of learning_rate" in findings(results.tables, results.run)[0]


def test_so_does_that_of_a_comparison_of_models(results):
    assert read(results) >= {"many_groups", "best", "runner_up", "recovery", "reliability"}


def test_so_does_that_in_which_no_model_wins(results, tables):
    comparison = tables["comparison"]
    chance = np.where(comparison["model"] == "fixed-rate", 0.97, 0.03)
    comparison["exceedance"] = comparison["protected_exceedance"] = chance
    reader = Reader(SimpleNamespace(tables=tables, run=results.run))
    reader.check(next(each for each in findings(tables, results.run) if each.startswith("Of 2")))
    assert reader.read == ["tied"]


@pytest.mark.slow
def test_so_do_the_sentences_on_held_out_trials_and_on_an_asymmetry():
    rates = {"learning_rate_positive": 0.7, "learning_rate_negative": 0.15}
    study = dr.simulate("reversal", "q2", 12, set=rates)
    results = dr.analyze(study, ["q2", "q2+kernel"], recovery=0, starts=2, cross_validate=True)
    reader = Reader(results)
    for sentence in findings(results.tables, results.run):
        if sentence.startswith("On held-out") or "control for" in sentence:
            reader.check(sentence)
    assert reader.read == ["held_out", "asymmetry"]


def test_a_sentence_that_is_turned_round_or_off_by_a_digit_is_caught():
    results = dr.describe(random_study("prediction", 1)[0])
    sentence = next(
        s for s in findings(results.tables, results.run) if "(95% interval" in s and " is " in s
    )
    Reader(results).check(sentence)
    for wrong in (
        re.sub("higher|lower", lambda way: TURNED[way[0]], sentence),
        sentence.replace(", by ", ", by 1"),
    ):
        with pytest.raises(AssertionError):
            Reader(results).check(wrong)


LOW_TAIL, HIGH_TAIL = [0] * 19 + [5] * 2 + [6] * 19, [4] * 21 + [9] * 19
"""The first has the higher median, and the second the higher ranks."""


@pytest.mark.parametrize(
    ("samples", "told"),
    [
        ([LOW_TAIL, HIGH_TAIL], "tends to be lower in a than in b"),
        ([HIGH_TAIL, LOW_TAIL], "tends to be higher in a than in b"),
        ([HIGH_TAIL, LOW_TAIL, [1] * 9], "medians are 5 in b, 4 in a and 1 in c"),
        ([[4] * 20, HIGH_TAIL, [4] * 20 + [0] * 5], "every median is 4, but the mean rank is high"),
        ([HIGH_TAIL, LOW_TAIL, *[[2, 3]] * 3, [1] * 9], "run from 5 in b down to 1 in f"),
    ],
)
def test_a_sentence_is_true_of_medians_that_go_against_the_ranks(samples, told):
    errors = [(group, e) for group, sample in zip("abcdef", samples, strict=False) for e in sample]
    trials = [
        {"participant": person, "group": group, "prediction": 50, "outcome": 50 + error}
        for person, (group, error) in enumerate(errors)
        for _ in range(4)
    ]
    results = dr.describe(pd.DataFrame(trials), scale=(0, 100))
    assert told in " ".join(findings(results.tables, results.run))
    assert read(results) & {"groups", "many_groups"}
