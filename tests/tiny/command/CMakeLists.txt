if(TINY_BUILD_COMMAND)
  # This is the longest suite, so it starts first, and runs as three tests side by side.
  set(one_half "*/convert_test.cpp,*/tables_test.cpp,*/maps_test.cpp,*/released_test.cpp")
  set(suite_arguments --source-file-exclude=${one_half})
  tiny_add_suite(command tiny_json)
  set(scores "published tables score*,incomes and sentinels*,prices over five*")
  add_test(NAME command_on_files
           COMMAND test_command --source-file=${one_half} --test-case-exclude=${scores})
  add_test(NAME table_scores COMMAND test_command --test-case=${scores})
  set_tests_properties(command command_on_files table_scores PROPERTIES COST 100)
  add_dependencies(test_command tiny_command)
  target_compile_definitions(test_command PRIVATE TINY_COMMAND="$<TARGET_FILE:tiny_command>")
  set_source_files_properties(convert_test.cpp PROPERTIES COMPILE_DEFINITIONS
                              "TINY_TFLITE=$<BOOL:${TINY_TFLITE}>")
endif()
