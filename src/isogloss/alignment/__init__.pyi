from .aligning import align as align
from .classifier import TextClassifier as TextClassifier
from .comparison import compare as compare
from .joint import Alignment as Alignment
