if(TINY_TFLITE)
  tiny_add_suite(tflite ZLIB::ZLIB)
  target_include_directories(test_tflite SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/tiny/exchange/tflite
                             ${TINY_flatbuffers_INCLUDE_DIR})
  find_program(TINY_C_COMPILER NAMES cc gcc clang REQUIRED)
  target_compile_definitions(test_tflite PRIVATE TINY_C_COMPILER="${TINY_C_COMPILER}")
  add_executable(dump_tflite EXCLUDE_FROM_ALL dump/dump.cpp)
  target_link_libraries(dump_tflite PRIVATE tiny::tiny tiny_json)
endif()
