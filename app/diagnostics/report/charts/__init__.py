"""One chart a module. Users' words never reach matplotlib: titles and legends are HTML around the SVG."""
