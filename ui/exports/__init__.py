"""What a visitor can take away: a page, a picture, a table of steps, a script."""
