if(TINY_BUILD_COMMAND)
  tiny_add_suite(command tiny_json)
  set_tests_properties(command PROPERTIES COST 100) # the longest, so it starts first
  add_dependencies(test_command tiny_command)
  target_compile_definitions(test_command PRIVATE TINY_COMMAND="$<TARGET_FILE:tiny_command>")
  set_source_files_properties(convert_test.cpp PROPERTIES COMPILE_DEFINITIONS
                              "TINY_ONNX=$<BOOL:${TINY_ONNX}>;TINY_TFLITE=$<BOOL:${TINY_TFLITE}>")
endif()
