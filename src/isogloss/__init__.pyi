from . import errors as errors
from . import plot as plot
from .alignment import Alignment as Alignment
from .alignment import TextClassifier as TextClassifier
from .alignment import align as align
from .alignment import compare as compare
from .association import SymmetryMetric as SymmetryMetric
from .association import associations as associations
from .association import gaf as gaf
from .association import word_graph as word_graph
from .errors import IsoglossError as IsoglossError
from .text.phrases import ENGLISH_CONNECTOR_WORDS as ENGLISH_CONNECTOR_WORDS
from .text.phrases import FrozenPhrases as FrozenPhrases
from .text.phrases import Phraser as Phraser
from .text.phrases import Phrases as Phrases
from .text.tokenizer import tokenize as tokenize
from .training.callbacks import CallbackAny2Vec as CallbackAny2Vec
from .training.models import FastText as FastText
from .training.models import Word2Vec as Word2Vec
from .training.sources import LineSentence as LineSentence
from .vectors.keyed import KeyedVectors as KeyedVectors
from .vectors.loading import load as load
from .vectors.loading import load_facebook_vectors as load_facebook_vectors
from .vectors.reducing import reduce as reduce
from .vectors.saving import save_facebook_model as save_facebook_model
from .vectors.transformer import from_transformer as from_transformer

__version__: str
