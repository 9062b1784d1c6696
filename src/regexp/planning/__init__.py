"""From the settings of runs to a plan: their ids, their stacks, and the checks before training."""
