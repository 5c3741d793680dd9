"""What a visitor can take away: a page, an animation, a table of steps, a script.

Nothing here is imported until a file is asked for.
"""
