"""Trees and their signature as plain data, for pickles. It needs only NumPy."""

from typing import Any

from bagwood._core import Forest, FormatError
from bagwood._data.schema import Column
from bagwood._data.signature import Signature

# The version of the Python data in pickles and files. The trees' bytes have their own.
VERSION = 3


def check_version(version: int) -> None:
    if version > VERSION:
        raise FormatError("The model was stored by a newer release. Upgrade bagwood.")


def signature_to_plain(signature: Signature) -> dict[str, Any]:
    return {
        "size": signature.size,
        "labels": signature.names,
        "columns": [(at, column.to_bytes()) for at, column in signature.schema.items()],
        "classes": signature.classes,
        "is_hard": signature.is_hard,
    }


def signature_from_plain(plain: dict[str, Any]) -> Signature:
    schema = {position: Column(data) for position, data in plain["columns"]}
    return Signature(plain["size"], plain["labels"], schema, plain["classes"], plain["is_hard"])


def trees_to_plain(forest: Forest, signature: Signature) -> dict[str, Any]:
    plain = signature_to_plain(signature)
    return {"version": VERSION, "trees": forest.to_bytes(), "signature": plain}


def trees_from_plain(plain: dict[str, Any]) -> tuple[Forest, Signature]:
    check_version(plain["version"])
    return Forest(plain["trees"]), signature_from_plain(plain["signature"])
