"""How members are sampled and fitted, and the state that a fit leaves."""
