"""Batches: the full batch, one row and a mini-batch race; then AdaGrad on rare words."""
