"""Sets each jury beside the best single judge."""

from reliability.commands.study.core import Found, Study, Topic
from reliability.commands.study.options import StudyEvaluation
from reliability.commands.study.pick import highest_kappa, kappa_difference
from reliability.commands.study.result import JuryRow
from reliability.pipeline.figures import Figures


class Juries(Topic):
    def find(self, study: Study) -> Found:
        return Found({"juries": add_juries(study.figures, study.evaluation)})


def add_juries(figures: Figures, evaluation: StudyEvaluation) -> list[JuryRow]:
    """Add each jury's gain in kappa, paired on the items that both it and that judge answered."""
    ratings, rows = evaluation.ratings, list[JuryRow]()
    for name, jury in ratings.juries.items():
        singles = [
            judge
            for judge in evaluation.judges
            if evaluation.name(judge) not in ratings.juries and evaluation.kappa(judge).defined
        ]
        # A judge that answered only a few easy items is no fair rival.
        enough = evaluation.options.min_answered * evaluation.items(evaluation.referenced)
        singles = [
            j for j in singles if evaluation.items(evaluation.scored(j)) >= enough
        ] or singles
        row = JuryRow(
            jury=name, members=list(jury.members), rule=jury.rule, best_single=None, helps=None
        )
        if singles:
            best = highest_kappa(evaluation, singles)
            gain = kappa_difference(evaluation, ratings.raters.index(name), best)
            figures.add("jury_gain", gain, name, evaluation.name(best), evaluation.weights.variant)
            row["best_single"] = evaluation.name(best)
            row["helps"] = True if gain.low > 0 else False if gain.high < 0 else None
        rows.append(row)
    return rows
