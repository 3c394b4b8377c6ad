"""Model files, scikit-learn's classes and ONNX."""
