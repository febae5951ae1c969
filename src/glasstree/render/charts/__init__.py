"""What each chart shows, and its drawing with matplotlib. The report draws the same charts as SVG."""
