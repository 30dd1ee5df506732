"""The backbone methods, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tempnet_cli.core.registry import Method, Registry
from tempnet_cli.events.options import Count

if TYPE_CHECKING:
    from tempnet_cli.backbone.base import ScoreParameters, Scores
    from tempnet_cli.network.network import Network

ScoreFunction = Callable[["Network", "ScoreParameters"], "Scores"]
CORRECTIONS = {
    "bonferroni": "Bonferroni's correction",
    "holm": "Holm's correction",
    "fdr-bh": "the Benjamini-Hochberg false discovery rate",
    "fdr-by": "the Benjamini-Yekutieli false discovery rate",
    "none": "no correction",
}
_TEST = ("alpha", "correction")


@dataclass(frozen=True)
class BackboneMethod(Method[ScoreFunction]):
    parameters: tuple[str, ...] = _TEST
    # The partition that it uses, if any. This is only the default if `parameters` has "partition".
    partition: str | None = None
    count: Count = "steps"
    correction: str = "bonferroni"
    is_static: bool = False
    fits_activities: bool = False
    # Whether it models an undirected pair as present or absent in each step.
    is_binary: bool = False


def _load_calibrated() -> ScoreFunction:
    from tempnet_cli.backbone.calibrated.model import score_links

    return score_links


def _load_eadm() -> ScoreFunction:
    from tempnet_cli.backbone.null_models.eadm import score_links

    return score_links


def _load_etfm() -> ScoreFunction:
    from tempnet_cli.backbone.null_models.etfm import score_links

    return score_links


def _load_svn() -> ScoreFunction:
    from tempnet_cli.backbone.null_models.svn import score_links

    return score_links


def _load_tfm() -> ScoreFunction:
    from tempnet_cli.backbone.null_models.tfm import score_links

    return score_links


def _load_tfm_rhythm() -> ScoreFunction:
    from tempnet_cli.backbone.null_models.tfm_rhythm import score_links

    return score_links


def _load_tdf() -> ScoreFunction:
    from tempnet_cli.backbone.filters.tdf import score_links

    return score_links


def _load_disparity() -> ScoreFunction:
    from tempnet_cli.backbone.filters.disparity import score_links

    return score_links


def _load_polya() -> ScoreFunction:
    from tempnet_cli.backbone.filters.polya import score_links

    return score_links


def _load_mlf() -> ScoreFunction:
    from tempnet_cli.backbone.filters.mlf import score_links

    return score_links


def _load_lans() -> ScoreFunction:
    from tempnet_cli.backbone.filters.lans import score_links

    return score_links


def _load_threshold() -> ScoreFunction:
    from tempnet_cli.backbone.filters.threshold import score_links

    return score_links


def _load_noise_corrected() -> ScoreFunction:
    from tempnet_cli.backbone.filters.noise_corrected import score_links

    return score_links


def _load_mdl() -> ScoreFunction:
    from tempnet_cli.backbone.filters.mdl import score_links

    return score_links


def _describe_eadm(partition: str, *parameters: str) -> BackboneMethod:
    description = "the evolving activity-driven model (Nadini et al. 2020)"
    return BackboneMethod(_load_eadm, description, (*_TEST, "signed", *parameters), partition, fits_activities=True)


def _describe_fitness_model(
    load: Callable[[], ScoreFunction], name: str, partition: str | None = None
) -> BackboneMethod:
    parameters = (*_TEST, "partition") if partition else _TEST
    description = f"{name} (Kobayashi et al. 2019)"
    return BackboneMethod(load, description, parameters, partition, fits_activities=True, is_binary=True)


def _describe_filter(
    load: Callable[[], ScoreFunction], description: str, correction: str, *parameters: str
) -> BackboneMethod:
    return BackboneMethod(load, description, (*_TEST, *parameters), correction=correction, is_static=True)


DEFAULT_METHOD = "calibrated"
BACKBONE_METHODS = Registry("backbone", {
    "calibrated": BackboneMethod(
        _load_calibrated, "a null model that keeps each node's activity in each interval",
        (*_TEST, "partition", "group", "signed"), "correlation", "encounters", fits_activities=True,
    ),
    "eadm-bb": _describe_eadm("bb"),
    "eadm-r": _describe_eadm("random"),
    "eadm-1": _describe_eadm("single"),
    "eadm-nodes": _describe_eadm("nodes"),
    "eadm": _describe_eadm("bb", "partition"),
    "etfm": _describe_fitness_model(_load_etfm, "a temporal fitness model for each interval", "bb"),
    "tdf": BackboneMethod(
        _load_tdf, "the disparity filter (Serrano et al. 2009) on time-averaged shares", (*_TEST, "partition"), "bb"
    ),
    "svn": BackboneMethod(_load_svn, "the statistically validated network (Tumminello et al. 2011)"),
    "tfm": _describe_fitness_model(_load_tfm, "the temporal fitness model"),
    "tfm-rhythm": _describe_fitness_model(_load_tfm_rhythm, "the temporal fitness model with rhythm"),
    "disparity": _describe_filter(_load_disparity, "the disparity filter (Serrano et al. 2009)", "none"),
    "polya": _describe_filter(_load_polya, "the Pólya filter (Marcaccioli & Livan 2019)", "bonferroni", "polya_a"),
    "mlf": _describe_filter(_load_mlf, "the marginal likelihood filter (Dianati 2016)", "bonferroni"),
    "lans": _describe_filter(_load_lans, "locally adaptive network sparsification (Foti et al. 2011)", "none"),
    "noise-corrected": _describe_filter(
        _load_noise_corrected, "the noise-corrected filter (Coscia & Neffke 2017)", "none"
    ),
    "mdl": BackboneMethod(
        _load_mdl, "minimum description length (Kirkley 2025)", (), correction="none", is_static=True
    ),
    "threshold": _describe_filter(_load_threshold, "a threshold on weight", "none", "threshold"),
})  # fmt: skip
# The fields of `Reading` and `Significance` that `tempnet triads` does not use.
NON_TRIAD_OPTIONS = ("count", "directed", "bipartite", "signed", "polya_a", "threshold")
PAPER_METHODS = ("eadm-bb", "eadm-1", "svn", "tfm", "tfm-rhythm")
TABLE_1_METHODS = ("svn", "tfm", "eadm-1", "eadm-r", "eadm-bb")
