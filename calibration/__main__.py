"""Print Pearson r without and with the corrector, and then without it for changed hyperparameters."""

import numpy as np

from calibration.cases import CASES, load_events
from calibration.examples import build_example, remove_links
from tempnet_cli import Workspace
from tempnet_cli.recovery.learned.hyperparameters import Hyperparameters
from tempnet_cli.recovery.learned.solver import build_model, correct_posterior, infer_posterior


def score_example(example, hyperparameters, workspace, *, corrected=False):
    model = build_model(example.problem, "auto", workspace)
    posterior = infer_posterior(model, hyperparameters, workspace)
    estimate = correct_posterior(model, posterior, workspace) if corrected else posterior
    return example.compute_pearson(model.support, estimate.mean)


with Workspace() as workspace:
    examples = [build_example(*load_events(*case)) for case in CASES]
    scores = [
        [score_example(example, Hyperparameters(), workspace, corrected=corrected) for corrected in (False, True)]
        for example in examples
    ]
    for case, row in zip([*CASES, "mean"], [*scores, np.mean(scores, axis=0)], strict=True):
        print(case, *(f"{score:.3f}" for score in row), flush=True)
    print("uncorrected, with each hyperparameter a third lower and higher:")
    incomplete = [remove_links(example, np.random.default_rng(0), 0.1) for example in examples]
    for name, value in Hyperparameters()._asdict().items():
        selected = incomplete if name == "unobserved" else examples
        for factor in (2 / 3, 4 / 3):
            changed = Hyperparameters(**{name: factor * value})
            mean = np.mean([score_example(example, changed, workspace) for example in selected])
            print(f"{name} = {factor * value:.3g}: {mean:.4f}", flush=True)
