"""What a fitted model can tell about itself and its data."""
