"""Views of what the registry holds: curves, comparisons, the HTML report and game records."""
