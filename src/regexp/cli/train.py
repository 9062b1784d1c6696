"""`regexp train`."""

import argparse

from regexp.cli.hydra_flags import parse_flags, show_config
from regexp.config.composer import Composer

KEYS = """\
keys (`--cfg job` prints them all):
  +exp=NAME  budget=smoke|quick|gpu|paper  'seed=range(5)'  'arms=[a,b]'  dry_run=true
  from=NAME (the settings of a stored model)  runs_dir=runs  name=NAME  style=slides|paper
  footer=false  dataset.train_size=1000  'model.hidden=[10]'  optimizer.lr=0.01  trainer.epochs=20
  'regularizer=[l2,dropout]'  'regularizer.l2.lam=logspace(1e-6,1e-2,9)'  augmentation=mixup
  trainer.device=auto|cpu|cuda|mps  trainer.precision=auto|fp32|bf16|fp64  hydra/launcher=joblib\
"""


def main(parser: argparse.ArgumentParser, words: list[str]) -> None:
    flags = parse_flags(parser, words, KEYS)
    composer = Composer(flags.config_dir)
    if show_config(composer, flags):
        return None
    from regexp.config.request import read_requests

    requests = read_requests(composer, flags.overrides)

    from regexp.cli.repeats import remember, repeated
    from regexp.cli.summaries import print_outcome, print_repeated

    if len(requests) == 1 and (output := repeated(requests[0])):
        return print_repeated(output)

    from regexp.cli.announcements import print_plan
    from regexp.cli.progress import ProgressDisplay
    from regexp.execution.experiment import execute, raise_failures
    from regexp.planning.data_cache import DataCache
    from regexp.planning.plan import make_plan

    data, outputs = DataCache(), []
    for plan in [make_plan(request, data) for request in requests if not request.sweep.comparison]:
        print_plan(plan)
        if not plan.request.dry_run:
            outputs.append(execute(plan, ProgressDisplay()))
            remember(plan)
            print_outcome(outputs[-1])
    for request in (request for request in requests if request.sweep.comparison):
        from regexp.cli.compare import carry_out
        from regexp.tuning.experiments import ComparisonExperiment

        carry_out(ComparisonExperiment(request))
    return raise_failures([output.results for output in outputs])
