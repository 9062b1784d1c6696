"""From Hydra overrides to the settings of each run. No other package imports Hydra."""
