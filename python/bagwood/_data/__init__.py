"""The user's frames, arrays and targets as columns that the core reads."""
