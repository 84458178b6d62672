tiny_add_suite(sound)
find_program(TINY_C_COMPILER NAMES cc gcc clang REQUIRED)
target_compile_definitions(test_sound PRIVATE TINY_C_COMPILER="${TINY_C_COMPILER}")
set_source_files_properties(files_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            "TINY_SOUND=$<BOOL:${TINY_SOUND}>")
