"""The style paper's Figure 2: a learning curve, informal to formal in the E&M domain."""

from stylejax.configs._experiments import Overrides, Variant, learning_curve, tasks

from stylejax.pipeline.grid import Grid


def get_sweep(variant: Variant = "paper", *, overrides: Overrides) -> Grid:
    to_formal = tasks(variant, overrides)[:2]
    return learning_curve("Learning curve", variant, to_formal[0])
