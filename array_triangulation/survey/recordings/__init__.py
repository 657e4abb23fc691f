"""A site's files: finding them, dating them, and cutting them into chunks."""
