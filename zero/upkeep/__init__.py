"""Looking after a home folder: freeing space, finding damage and mending it."""
