# The tests' own code is not worth optimizing: it would take longer to compile than to run.
add_compile_options(-O0)

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC tiny::tiny tiny_doctest tiny_fmt)
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                                            TINY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Makes the program test_<name> from the calling folder's .cpp files, and a CTest test that runs it.
function(tiny_add_suite name)
  add_executable(test_${name})
  tiny_add_sources(test_${name})
  target_link_libraries(test_${name} PRIVATE test_main ${ARGN})
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

# Every folder here that has a CMakeLists.txt is a suite. They mirror the library's folders.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt tiny/*/CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
