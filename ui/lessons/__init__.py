"""One module a page: its table of settings, and how those become a scene."""
