"""Runs a model's ONNX graph on a table, given as docs/exports.md says."""

import numpy as np
import onnx
import onnxruntime
import pandas as pd


def as_input(column, element_type):
    if element_type == "tensor(string)":
        return np.array(["" if pd.isna(cell) else str(cell) for cell in column], object)
    if element_type == "tensor(double)":
        return column.to_numpy(np.float64, na_value=np.nan)
    if getattr(column.dtype, "tz", None):
        column = column.dt.tz_convert(None)
    return column.dt.as_unit("ns").to_numpy().view(np.int64)


def run_onnx(model, X):
    graph = model.to_onnx()
    onnx.checker.check_model(graph, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    inputs = session.get_inputs()
    if len(inputs[0].shape) == 2:
        return session.run(None, {"X": np.asarray(X, float)})
    columns = (column for _, column in pd.DataFrame(X).items())
    given = {one.name: as_input(own, one.type) for one, own in zip(inputs, columns, strict=True)}
    return session.run(None, given)
