"""A survey's results for other programs: spreadsheets, a GIS, Raven and classifiers."""
