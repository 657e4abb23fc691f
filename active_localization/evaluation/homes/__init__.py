"""The suites in furnished flats."""
