if(TINY_BUILD_COMMAND)
  tiny_add_suite(masks tiny_json)
  add_dependencies(test_masks tiny_command)
  find_program(TINY_C_COMPILER NAMES cc gcc clang REQUIRED)
  target_compile_definitions(test_masks PRIVATE TINY_COMMAND="$<TARGET_FILE:tiny_command>"
                                                TINY_C_COMPILER="${TINY_C_COMPILER}")
endif()
