"""Runs that textbooks print, each made by the page that its link opens."""
