tiny_add_suite(operations)

# ONNX's published vectors, from Debian's libonnx-testdata.
find_path(TINY_ONNX_VECTORS test_qlinearconv/model.onnx PATHS /usr/share/libonnx-testdata/data/node)
if(TINY_ONNX_VECTORS)
  add_subdirectory(onnx)
endif()
