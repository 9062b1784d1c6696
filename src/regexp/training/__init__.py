"""What the slides show: the model, a training step, the loop, batches, losses and evaluation."""
