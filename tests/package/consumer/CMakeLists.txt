# Somebody else's project. It gets tiny in one of the three ways that docs/install.md describes.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
enable_testing()
include_directories(${PROJECT_SOURCE_DIR})

if(FROM_URL)
  include(FetchContent)
  FetchContent_Declare(tiny GIT_REPOSITORY ${FROM_URL} GIT_TAG main)
  FetchContent_MakeAvailable(tiny)
elseif(FROM_FOLDER)
  add_subdirectory(${FROM_FOLDER} tiny)
else()
  find_package(tiny 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp stb_image.cpp)
target_compile_options(consumer PRIVATE -Wall -Wextra -Wpedantic -Wconversion -Werror)
target_link_libraries(consumer PRIVATE tiny::tiny)
