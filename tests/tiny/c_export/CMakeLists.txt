tiny_add_suite(c_export tiny_json)
find_program(TINY_C_COMPILER NAMES cc gcc clang REQUIRED)
target_compile_definitions(test_c_export PRIVATE TINY_C_COMPILER="${TINY_C_COMPILER}"
  TINY_CMAKE="${CMAKE_COMMAND}" TINY_CMAKE_GENERATOR="${CMAKE_GENERATOR}")
add_executable(write_random_c EXCLUDE_FROM_ALL random/write.cpp)
target_link_libraries(write_random_c PRIVATE tiny::tiny tiny_doctest tiny_fmt)
# It shares the tests' headers, with their checks turned off.
target_compile_options(write_random_c PRIVATE -O0 -DDOCTEST_CONFIG_DISABLE -Wno-unused-variable)
