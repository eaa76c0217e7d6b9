from .analysis.comparison import select_model as select_model
from .calls import analyze as analyze
from .calls import check as check
from .calls import demo as demo
from .calls import describe as describe
from .calls import fit as fit
from .calls import power as power
from .calls import read as read
from .calls import recover as recover
from .calls import replicate as replicate
from .calls import simulate as simulate
from .errors import InputError as InputError
from .inference import check_model as check_model
from .loading import load as load
from .models import Cell as Cell
from .models import Model as Model
from .models import Parameter as Parameter
from .models import Ratings as Ratings
from .models import get_model as get_model
from .models import learner as learner
from .models import list_models as list_models
from .models import normal_mass as normal_mass
from .models import response as response
from .startup import tune_process as tune_process
from .study import Study as Study
from .workflow.results import Results as Results

__version__: str
