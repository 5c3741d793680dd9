"""What a visitor can take away: a page, an animation, a table of steps, a script.

Only `captions` is imported before a file is asked for.
"""
