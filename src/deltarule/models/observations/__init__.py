"""What a response is a response to: the kinds of behaviour that a model can score."""

from deltarule.models.observations.cells import Cell
from deltarule.models.observations.choices import Choices
from deltarule.models.observations.normal import normal_mass
from deltarule.models.observations.observation import Observation
from deltarule.models.observations.positions import Confidence, Ratings, Updates

__all__ = [
    "OBSERVATIONS",
    "Cell",
    "Choices",
    "Confidence",
    "Observation",
    "Ratings",
    "Updates",
    "normal_mass",
]

OBSERVATIONS = {observation.name: observation for observation in (Updates(), Ratings(), Choices())}
"""What `response(scores=...)` can name."""
