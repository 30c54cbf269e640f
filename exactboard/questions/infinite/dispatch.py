"""Which analysis a model with no finite matrix gets."""

from exactboard.models.branching import BranchingModel
from exactboard.questions.branching.analysis import BranchingAnalysis
from exactboard.questions.infinite.analysis import InfiniteAnalysis
from exactboard.questions.infinite.base import InfiniteQuestions
from exactboard.questions.view import ModelView


def analysis_of(view: ModelView) -> InfiniteQuestions:
    """Return the analysis of a model whose `has_matrix` is false."""
    return (BranchingAnalysis if isinstance(view.model, BranchingModel) else InfiniteAnalysis)(view)
