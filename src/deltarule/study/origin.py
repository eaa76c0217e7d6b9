"""What a study's column was in the files."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Origin:
    """A column holds `intercept + factor * value` for each value of the files' column `name`."""

    name: str
    factor: float = 1.0
    intercept: float = 0.0
    moved: bool = False
    """Whether each value was moved to the next trial's row."""

    def converted(self, factor: float, intercept: float) -> Origin:
        """After one more change of units.

        >>> Origin("points").converted(2, 1).converted(10, 0)
        Origin(name='points', factor=20.0, intercept=10.0, moved=False)
        """
        return replace(
            self, factor=self.factor * factor, intercept=self.intercept * factor + intercept
        )
