tiny_add_suite(onnx)
