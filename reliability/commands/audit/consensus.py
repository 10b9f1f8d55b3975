"""Each item's consensus, by the model that suits the options and the scale."""

from reliability.commands.audit.consensus_accuracy import add_baselines
from reliability.commands.audit.consensus_items import Consensus
from reliability.commands.audit.consensus_labels import calibrated_consensus, dawid_skene_consensus
from reliability.commands.audit.consensus_scores import mean_consensus
from reliability.commands.audit.options import AuditOptions
from reliability.commands.audit.screening import Pool
from reliability.core.progress import Progress
from reliability.pipeline.figures import Figures

__all__ = ["Consensus", "find_consensus"]


def find_consensus(
    figures: Figures, pool: Pool, options: AuditOptions, *, text: str | None, progress: Progress
) -> Consensus:
    """Combine each item's labels, and add the figures that test the result on gold."""
    add_baselines(figures, pool, options)
    if options.model == "dawid-skene":
        return dawid_skene_consensus(pool, text=text)
    if pool.scores is not None:
        return mean_consensus(figures, pool, pool.scores, options, text=text)
    return calibrated_consensus(figures, pool, options, text=text, progress=progress)
