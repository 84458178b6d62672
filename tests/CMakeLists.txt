# The tests' own code is not worth optimizing: it would take longer to compile than to run.
add_compile_options(-O0)

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC tiny_doctest tiny_fmt)
target_include_directories(test_main PUBLIC ${PROJECT_BINARY_DIR}/include)
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                                            TINY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_precompile_headers(test_main PRIVATE <doctest/doctest.h> <fmt/format.h> <algorithm> <cmath>
                          <filesystem> <fstream> <functional> <map> <memory> <variant> <vector>)

# Makes the program test_<name> from the calling folder's .cpp files, and a CTest test that runs it.
# It links to the libraries named, and to the whole of tiny unless tiny_core is among them.
# The caller may set suite_arguments, which the program then gets.
function(tiny_add_suite name)
  if(NOT tiny_core IN_LIST ARGN)
    list(PREPEND ARGN tiny::tiny)
  endif()
  add_executable(test_${name})
  tiny_add_sources(test_${name})
  target_link_libraries(test_${name} PRIVATE test_main ${ARGN})
  target_precompile_headers(test_${name} REUSE_FROM test_main)
  add_test(NAME ${name} COMMAND test_${name} ${suite_arguments})
endfunction()

# Every folder here that has a CMakeLists.txt is a suite. They mirror the library's folders.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt tiny/*/CMakeLists.txt)
if(TINY_CORE_ONLY)
  list(FILTER suites INCLUDE REGEX "/(core|kernels|sharing)/CMakeLists.txt$")
elseif(WIN32) # the others start programs in POSIX's way; windows/run.sh tests the command
  list(FILTER suites INCLUDE REGEX "/(kernels|files)/CMakeLists.txt$")
elseif(EMSCRIPTEN) # the rest is tested in the lab
  set(suites ${CMAKE_CURRENT_SOURCE_DIR}/kernels/CMakeLists.txt)
endif()
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
