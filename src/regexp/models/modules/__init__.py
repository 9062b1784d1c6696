"""Trains any `nn.Module` as a stack of one, on its own tensors, as a plain torch loop would."""
