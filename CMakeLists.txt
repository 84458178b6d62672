cmake_minimum_required(VERSION 3.25)
project(tiny DESCRIPTION "Neural networks in 8-bit arithmetic" LANGUAGES CXX)
# Given to project(), this would become the version of a parent project that states none.
set(PROJECT_VERSION 0.6.0)

option(TINY_BUILD_COMMAND "Build the tiny command" ${PROJECT_IS_TOP_LEVEL})
option(TINY_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(TINY_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TINY_INSTALL "Make the rules for cmake --install" ${PROJECT_IS_TOP_LEVEL})
option(TINY_PYTHON "Build the Python extension, as pip does" OFF)
option(TINY_BUILD_FUZZERS "Build the libFuzzer targets among the tests (needs clang)" OFF)
option(TINY_CORE_ONLY "Build only tiny_core and its tests, which need only zlib and headers" OFF)
option(TINY_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)
set(TINY_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(is_release $<CONFIG:Release>)
if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  # Most of a file's compile time goes into the standard headers, so by default a target is compiled
  # as one file. Private names must therefore differ within a target.
  option(CMAKE_UNITY_BUILD "Compile each target as one file" ON)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
else()
  # What is set from here on applies to this folder and those below it, never to the parent.
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    # Nobody chose a build without optimization. An -O of the parent's comes later, and so counts.
    if(NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
      set(is_release 1)
    endif()
    string(PREPEND CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS_RELEASE} ")
  endif()
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
  endif()
  # A parent's -ffast-math would change our results, and its csv.h would hide libcsv's.
  add_compile_options(-fno-fast-math)
  set_property(DIRECTORY PROPERTY INCLUDE_DIRECTORIES "")
  # The warnings that it asks for are about its own code, so ours and our headers are exempt.
  add_compile_options($<$<NOT:$<BOOL:${TINY_WARNINGS_AS_ERRORS}>>:-w>)
  set_property(DIRECTORY PROPERTY SYSTEM ON)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${TINY_WARNINGS_AS_ERRORS})
# A fused multiply-add rounds once where a * b + c rounds twice. Left to the compiler, results would
# differ between processors, so the kernels that want it ask for it by name.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off)
# GCC 12 warns falsely about "text" + std::string (its bug 105329).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
if(TINY_SANITIZE)
  add_compile_options(-fsanitize=${TINY_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${TINY_SANITIZE})
endif()
if(EMSCRIPTEN)
  # Linking at -O3 takes minutes, for no more speed. Emscripten would compile its libc again without
  # assertions.
  add_link_options(-O1 -sASSERTIONS -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=4MB -Wno-unused-main)
endif()
if(WIN32)
  include(tiny/package/windows/compiler.cmake)
endif()
# With 400 MB before it first collects garbage, GCC compiles our large files a tenth sooner.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=400000>)

# Adds to a target the .cpp files of the named folders, or else of the calling one.
function(tiny_add_sources target)
  set(patterns *.cpp)
  if(ARGC GREATER 1) # if(ARGN) would be false for a folder named off
    list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Our files include one another by relative paths, so a user's include path gains <tiny/tiny.h> and
# nothing that could collide with their own layers/ or kernels/.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/tiny/tiny.h
     CONTENT "#include \"${PROJECT_SOURCE_DIR}/tiny/tiny.h\"\n")

include(tiny/dependencies.cmake)
include(tiny/targets.cmake)
if(WIN32 AND TARGET tiny_command)
  add_subdirectory(tiny/package/windows)
endif()
if(TINY_INSTALL AND NOT TINY_CORE_ONLY)
  add_subdirectory(tiny/package)
endif()
if(TINY_PYTHON)
  add_subdirectory(tiny/python)
endif()
if(TINY_BUILD_EXAMPLES AND NOT TINY_CORE_ONLY)
  add_subdirectory(examples)
endif()
if(TINY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
