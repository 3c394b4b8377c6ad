"""The estimators: parameters in, one fitted state out."""
