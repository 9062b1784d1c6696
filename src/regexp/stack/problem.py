"""What a component may ask about the run it is part of."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    input_shape: tuple[int, ...]
    outputs: int
    classifies: bool
    has_validation: bool
    weight_layers: int
    parameters: int
    has_biases: bool
    hidden_sites: int
    """How many activations a regularizer can act on."""
    residual_blocks: int
    not_smooth: tuple[str, ...]
    """The chosen methods that make the objective random or not smooth."""
