"""The layouts of the two papers' data, which are recognised by their columns."""

from collections.abc import Iterable, Mapping

import numpy as np

from deltarule.errors import InputError
from deltarule.options import Reading
from deltarule.study.names import column_key
from deltarule.study.paradigms import RATING
from deltarule.study.reading.conversion import to_labels
from deltarule.study.reading.draft import Draft
from deltarule.study.transitions import is_followed


class Layout:
    """Names for the roles, a scale, and steps before and after the rows are put in order."""

    signature: tuple[str, ...] = ()
    """The columns by which it is known, beginning with the prediction's and the outcome's."""
    columns: Mapping[str, str] = {}
    defaults = Reading()
    doubts_participants_file = False

    def recode(self, draft: Draft, given: Reading) -> None:
        """Runs when the roles have their types."""

    def finish(self, draft: Draft, given: Reading) -> None:
        """Runs when the rows are in order."""


class Helicopter(Layout):
    """Bruckner, Nassar, Li and Eppinger (2020)."""

    signature = ("b_t", "x_t", "subj_num")
    columns: Mapping[str, str] = {
        "participant": "subj_num",
        "group": "age_group",
        "condition": "cond",
        "new_block": "new_block",
        "prediction": "b_t",
        "outcome": "x_t",
        "true_mean": "mu_t",
        "start": "z_t",
        "changepoint": "c_t",
        "catch": "v_t",
        "noise_sd": "sigma",
        "reward": "r_t",
    }
    defaults = Reading(
        scale=(0, 300),
        resolution=1,
        groups=("children", "adolescents", "younger adults", "older adults"),
    )
    doubts_participants_file = True  # the first experiment's numbers its people in another order

    def recode(self, draft: Draft, given: Reading) -> None:
        data = draft.data
        if given.get("scale") is None:
            self._check_scale(draft)
        if self._names(draft, "group") and given.get("scale") in (None, self.defaults["scale"]):
            names = dict(zip("1234", self.defaults["groups"], strict=True))
            data["group"] = to_labels(data["group"], names)
        if self._names(draft, "condition"):
            names = {"main_noPush": "stable", "main_push": "shifting"}
            data["condition"] = to_labels(data["condition"], names)
            if (data["condition"] == "main").all():
                del data["condition"], draft.columns["condition"]

    def finish(self, draft: Draft, given: Reading) -> None:
        if self._names(draft, "catch"):
            data = draft.data
            data["catch"] = data["catch"].fillna(0.0)
            draft.keep_copy("catch", "helicopter_visible")
            data["catch"] = np.roll(data["helicopter_visible"], -1) * is_followed(data)
            draft.columns["catch"] = "the next row's v_t"
            draft.notes.append(
                "A row flagged v_t is taken to have shown the helicopter at the previous row's "
                "position, so catch is the next row's v_t; helicopter_visible is the row's own."
            )

    def _names(self, draft: Draft, role: str) -> bool:
        return column_key(draft.columns.get(role, "")) == column_key(self.columns[role])

    def _check_scale(self, draft: Draft) -> None:
        """Other labs use these column names on other scales, some of which lie within this one."""
        positions = draft.data[["prediction", "outcome"]]
        lowest, highest = positions.min().min(), positions.max().max()
        remedy = "If its scale is another, pass --scale LOW HIGH (and --circular for a circle)"
        draft.refuse(
            ((positions < 0) | (positions > 300)).any(axis=1),
            lambda row: (
                f"this has the helicopter study's column names, but prediction {row.prediction:g} "
                f"or outcome {row.outcome:g} is outside its scale of 0 to 300. {remedy}."
            ),
        )
        # The helicopter lands anywhere on the screen, about once in ten trials.
        n_landings = min(max(draft.data["outcome"].count() / 10, 2), 100)
        if (min(highest, 300 - lowest) / 300) ** n_landings < 1e-4:
            raise InputError(
                f"{draft.source} has the helicopter study's column names, but its values run from "
                f"{lowest:g} to {highest:g} and that study's from 0 to 300. {remedy}; if not, "
                "pass --scale 0 300."
            )


class Effort(Layout):
    """Habicht, Bowler, Moses-Payne and Hauser (2022)."""

    signature = ("Reward Confidence", "Reward", "Effort threshold")
    columns: Mapping[str, str] = {
        "participant": "ID",
        "prediction": "Reward Confidence",
        "outcome": "Reward",
        "effort": "Percent of highighest keypress",  # so spelled in the files
        "effort_belief": "Effort Confidence",
        "effort_threshold": "Effort threshold",
        "success": "Reach Threshold",
    }
    defaults = Reading(
        paradigm=RATING.name,
        scale=(0, 100),
        resolution=1,
        groups=("children", "early adolescents", "late adolescents"),
    )

    def recode(self, draft: Draft, given: Reading) -> None:
        data = draft.data
        if "outcome" not in given.get("column", {}) and "outcome_scale" not in given:
            draft.refuse(
                (data["outcome"] < 1) | (data["outcome"] > 7),
                lambda row: (
                    f"Reward {row.outcome:g} is not among the effort task's 1 to 7 points. Correct "
                    "it, or name a column on the ratings' scale with --column outcome=NAME."
                ),
            )
            low, high = given.get("scale") or (0, 100)
            draft.keep_copy("outcome", "points")
            data["outcome"] = low + (data["points"] - 1) / 6 * (high - low)
            draft.columns["outcome"] = f"Reward, from 1 to 7 points onto {low:g} to {high:g}"
        for rating in {"prediction", "effort_belief"} & draft.columns.keys():
            data[rating] = data[rating].round(9)  # whole numbers, saved with rounding error
        is_numbered = data["participant"].str.fullmatch("[567][0-9]{2}")
        if "group" not in data and "group" not in given.get("column", {}) and is_numbered.any():
            names = dict(zip("567", self.defaults["groups"], strict=True))
            data["group"] = data["participant"].str[0].map(names).where(is_numbered)
            draft.columns["group"] = "the first digit of ID"


LAYOUTS = (Helicopter(), Effort())


def layout_of(columns: Iterable[str]) -> Layout:
    keys = set(map(column_key, columns))
    if not {"prediction", "outcome"} <= keys:
        for layout in LAYOUTS:
            if set(map(column_key, layout.signature)) <= keys:
                return layout
    return Layout()
