"""One benchmark a file, each with a `measure()` that gives its lines of the table."""
