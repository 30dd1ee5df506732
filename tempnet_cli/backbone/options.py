"""The options that say how links are tested."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tempnet_cli.backbone.registry import CORRECTIONS
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.partition.registry import DEFAULT_P0, PARTITION_METHODS

if TYPE_CHECKING:
    from tempnet_cli.io.tables.detection import Source


@dataclass(frozen=True, kw_only=True)
class Significance:
    """Options of the null model and its test. Each is also a keyword of the functions that take this class.

    Parameters
    ----------
    alpha : float, default 0.01
        Significance level, in (0, 1]. A link is significant if its adjusted p-value is below it.
    correction : {"bonferroni", "holm", "fdr-bh", "fdr-by", "none"}, optional
        Multiple-testing correction. The default is "none" for "disparity", "lans", "noise-corrected" and
        "threshold", and otherwise "bonferroni".
    partition : str, path or table, optional
        A method of `find_partition`, or intervals with a ``start_time`` column. Used by "calibrated" (default
        "correlation"), and by "eadm", "etfm" and "tdf" (default "bb").
    intervals : int, optional
        Number of intervals, for the partitions that need it.
    p0 : float, default 0.01
        False-positive probability of a change point, for the partitions "bb", "bb-astropy" and "nodes".
    polya_a : float, default 1
        Reinforcement parameter of "polya", from 1e-6 to 1e6.
    threshold : float, optional
        Smallest weight that "threshold" keeps. By default it keeps the heaviest share `alpha` of the links.
    group : str or int, optional
        A column of ``node_attributes``, by name or by position from 1. The null model of "calibrated" then also keeps
        the number of encounters between each pair of groups.
    signed : bool, default False
        Also test for fewer events than expected, including pairs that never met, and add the column ``sign``. For
        "calibrated" and the "eadm" methods.

    Examples
    --------
    >>> from tempnet_cli import Significance, find_backbone
    >>> significance = Significance(alpha=0.05, correction="fdr-bh")
    >>> find_backbone("sample_data/contacts.csv", significance=significance).summary["correction"]
    'fdr-bh'
    """

    alpha: float = 0.01
    correction: str | None = None
    partition: "Source | None" = None
    intervals: int | None = None
    p0: float = DEFAULT_P0
    polya_a: float = 1.0
    threshold: float | None = None
    group: str | int | None = None
    signed: bool = False

    def __post_init__(self) -> None:
        check_alpha(self.alpha)
        if self.correction not in (None, *CORRECTIONS):
            raise InputError(f"{format_option('correction', self.correction)} is not one of {', '.join(CORRECTIONS)}.")
        if not 1e-6 <= self.polya_a <= 1e6:
            raise InputError(f"{format_option('polya_a', self.polya_a)} must be from 1e-6 to 1e6.")

    @property
    def partition_source(self) -> "Source | None":
        """The partition, if it is a file or a table and not the name of a method."""
        return None if isinstance(self.partition, str) and self.partition in PARTITION_METHODS else self.partition


def check_alpha(alpha: float) -> None:
    if not 0 < alpha <= 1:
        raise InputError(f"{format_option('alpha', alpha)} must be above 0 and at most 1.")
