tiny_add_suite(onnx_vectors tiny_protozero)
target_compile_definitions(test_onnx_vectors PRIVATE TINY_ONNX_VECTORS="${TINY_ONNX_VECTORS}")
