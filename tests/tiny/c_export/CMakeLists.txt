tiny_add_suite(c_export)
find_program(TINY_C_COMPILER NAMES cc gcc clang REQUIRED)
target_compile_definitions(test_c_export PRIVATE TINY_C_COMPILER="${TINY_C_COMPILER}")
