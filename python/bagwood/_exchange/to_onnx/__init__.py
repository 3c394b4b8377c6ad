"""Models as ONNX graphs: inputs, then a matrix of features, the trees' sums, and the outputs."""

try:
    from bagwood._exchange.to_onnx.model import to_onnx
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("to_onnx needs the onnx package: bagwood's extra 'onnx'.") from error

__all__ = ["to_onnx"]
