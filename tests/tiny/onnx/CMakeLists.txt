if(TINY_ONNX)
  tiny_add_suite(onnx)
endif()
