"""Publishing many servers as one, and standing in for them in tests."""
