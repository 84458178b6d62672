# Each .cpp file here or below becomes the program build/examples/<name>, and uses only the public
# API. Its first comment says what it prints, and tests/examples checks that.
add_custom_target(tiny_examples)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE tiny::tiny)
  set_target_properties(example_${name} PROPERTIES
                        OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
  add_dependencies(tiny_examples example_${name})
endforeach()
