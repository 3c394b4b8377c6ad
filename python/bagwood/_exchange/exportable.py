"""How an export refuses a model that it would change."""

from typing import NoReturn

from bagwood._fitting.state import FittedState


def refuse_column(state: FittedState, column: int, reason: str, remedy: str = "") -> NoReturn:
    """Raise a ValueError that names the column. `reason` is what follows its name."""
    name = state.signature.names[column] if state.signature.names else column
    advice = f"{remedy} and fit again, or use Scorer" if remedy else "Use Scorer"
    raise ValueError(f"Column {name!r} {reason}. {advice}.")


def refuse_kind(state: FittedState, target: str, reason: str) -> NoReturn:
    """Raise a ValueError that names the model's class."""
    raise ValueError(f"{state.name} cannot be exported to {target}, since {reason}. Use Scorer.")
