"""Fitting a line: the line among its points, its path over the loss, and the loss per step."""
