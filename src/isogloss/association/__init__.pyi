from .fields import gaf as gaf
from .graph import WordGraph as WordGraph
from .graph import word_graph as word_graph
from .metric import SymmetryMetric as SymmetryMetric
from .pairs import Association as Association
from .pairs import Associations as Associations
from .pairs import associations as associations
from .topics import Topic as Topic
