# Makes the target tiny_<name> for the header-only library that has `header`. If that is not
# installed, it is downloaded at a pinned version.
function(tiny_header_library name header repository tag folder)
  find_path(TINY_${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${name})
  set(include_dir ${TINY_${name}_INCLUDE_DIR})
  if(NOT include_dir)
    include(FetchContent)
    string(REGEX MATCH "[.]" shallow ${tag}) # a tag can be fetched without the history; a hash cannot
    # SOURCE_SUBDIR names a folder without a CMakeLists.txt: we want the headers alone.
    FetchContent_Declare(tiny_${name} GIT_REPOSITORY https://github.com/${repository}.git
                         GIT_TAG ${tag} GIT_SHALLOW "${shallow}" SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(tiny_${name})
    set(include_dir ${tiny_${name}_SOURCE_DIR}/${folder})
  endif()
  add_library(tiny_${name} INTERFACE IMPORTED)
  target_include_directories(tiny_${name} INTERFACE ${include_dir})
endfunction()

# Makes the target tiny_<name> for lib<name>, from a Debian package, and has the library link to it.
# What is installed must hold no path of this machine, so package/ is told the names alone.
macro(tiny_library name header package)
  find_path(TINY_${name}_INCLUDE_DIR ${header})
  find_library(TINY_${name}_LIBRARY ${name})
  if(NOT TINY_${name}_INCLUDE_DIR OR NOT TINY_${name}_LIBRARY)
    message(FATAL_ERROR "lib${name} is missing. On Debian, install ${package}.")
  endif()
  add_library(tiny_${name} INTERFACE IMPORTED)
  target_include_directories(tiny_${name} INTERFACE ${TINY_${name}_INCLUDE_DIR})
  target_link_libraries(tiny_${name} INTERFACE ${TINY_${name}_LIBRARY})
  list(APPEND tiny_links $<BUILD_INTERFACE:tiny_${name}>)
  list(APPEND tiny_libraries ${name})
  list(APPEND tiny_debian_packages ${package})
endmacro()

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
tiny_header_library(cereal cereal/cereal.hpp USCiLab/cereal v1.3.2 include)
tiny_header_library(json nlohmann/json.hpp nlohmann/json v3.11.2 single_include)
tiny_header_library(fmt fmt/format-inl.h fmtlib/fmt 9.1.0 include)
# kernels/base/format.cpp compiles fmt once. In a namespace of ours, it cannot meet a program's own.
target_compile_definitions(tiny_fmt INTERFACE "FMT_BEGIN_NAMESPACE=namespace fmt{inline namespace in_tiny{"
                                              "FMT_END_NAMESPACE=}}")
if(TINY_BUILD_TESTS)
  tiny_header_library(doctest doctest/doctest.h doctest/doctest v2.4.9 .)
endif()
if(TINY_CORE_ONLY)
  return()
endif()

set(tiny_links $<BUILD_INTERFACE:ZLIB::ZLIB>)
set(tiny_libraries z)
set(tiny_debian_packages zlib1g-dev)
tiny_library(csv csv.h libcsv-dev)
tiny_library(exif libexif/exif-data.h libexif-dev)
# Not find_package: Debian's libzip-config.cmake fails unless libzip's tools are installed too.
tiny_library(zip zip.h libzip-dev)
tiny_header_library(protozero protozero/pbf_reader.hpp mapbox/protozero v1.7.1 include)
tiny_header_library(stb stb_image.h nothings/stb 8b5f1f37b5b75829fc72d38e7b5d4bcbf8a26d55 .)
if(TINY_BUILD_COMMAND)
  tiny_header_library(cli11 CLI/CLI.hpp CLIUtils/CLI11 v2.1.2 include)
endif()

# Unless it is set, this follows what is installed at each configuring.
if(NOT DEFINED TINY_SOUND)
  find_path(TINY_sndfile_INCLUDE_DIR sndfile.h)
  find_library(TINY_sndfile_LIBRARY sndfile)
  if(TINY_sndfile_INCLUDE_DIR AND TINY_sndfile_LIBRARY)
    set(TINY_SOUND ON)
  endif()
endif()
if(TINY_SOUND)
  tiny_library(sndfile sndfile.h libsndfile1-dev)
endif()

# Unless it is set, this follows what is installed at each configuring. Only headers are needed, and
# the compiler must be of their version.
if(NOT DEFINED TINY_TFLITE OR TINY_TFLITE)
  find_path(TINY_flatbuffers_INCLUDE_DIR flatbuffers/flatbuffers.h)
  find_program(TINY_FLATC flatc PATHS ${TINY_flatbuffers_INCLUDE_DIR}/../bin NO_DEFAULT_PATH)
  if(TINY_flatbuffers_INCLUDE_DIR AND TINY_FLATC)
    set(TINY_TFLITE ON)
  elseif(TINY_TFLITE)
    message(FATAL_ERROR "FlatBuffers is missing. On Debian, install libflatbuffers-dev and flatbuffers-compiler.")
  endif()
endif()
