"""What the visitor sees: settings, scenes, the player, and the texts in each language."""
