"""A server's contract as committed: taking it, its canonical form, reading and writing it."""
