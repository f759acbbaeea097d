"""One agent, one position at a time: against a person, for another program, or to be inspected."""
