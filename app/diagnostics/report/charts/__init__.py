"""SVG charts. Titles and legends are HTML around the SVG, so a user's text never reaches matplotlib."""
