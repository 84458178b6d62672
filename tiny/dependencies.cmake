# Links the library to `item`, which is lib<name> from a Debian package. What is installed must hold
# no path of this machine, so package/ is told the names alone.
function(tiny_link item name package)
  target_link_libraries(tiny PRIVATE $<BUILD_INTERFACE:${item}>)
  set_property(TARGET tiny APPEND PROPERTY TINY_LIBRARIES ${name})
  set_property(TARGET tiny APPEND PROPERTY TINY_DEBIAN_PACKAGES ${package})
endfunction()

# Looks for lib<name> and its header, and sets <name>_found.
function(tiny_find_library name header)
  find_path(TINY_${name}_INCLUDE_DIR ${header})
  find_library(TINY_${name}_LIBRARY ${name})
  if(TINY_${name}_INCLUDE_DIR AND TINY_${name}_LIBRARY)
    set(${name}_found ON PARENT_SCOPE)
  else()
    set(${name}_found OFF PARENT_SCOPE)
  endif()
endfunction()

function(tiny_require_library name header package)
  tiny_find_library(${name} ${header})
  if(NOT ${name}_found)
    message(FATAL_ERROR "lib${name} is missing. On Debian, install ${package}.")
  endif()
  target_include_directories(tiny SYSTEM PRIVATE ${TINY_${name}_INCLUDE_DIR})
  tiny_link(${TINY_${name}_LIBRARY} ${name} ${package})
endfunction()

# Makes the target tiny_<name> for the header-only library that has `header`. If that is not
# installed, it is downloaded at a pinned version.
function(tiny_header_library name header repository tag folder)
  find_path(TINY_${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${name})
  set(include_dir ${TINY_${name}_INCLUDE_DIR})
  if(NOT include_dir)
    include(FetchContent)
    string(REGEX MATCH "^v" shallow ${tag}) # a tag can be fetched without the history; a hash cannot
    # SOURCE_SUBDIR names a folder without a CMakeLists.txt: we want the headers alone.
    FetchContent_Declare(tiny_${name} GIT_REPOSITORY https://github.com/${repository}.git
                         GIT_TAG ${tag} GIT_SHALLOW "${shallow}" SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(tiny_${name})
    set(include_dir ${tiny_${name}_SOURCE_DIR}/${folder})
  endif()
  add_library(tiny_${name} INTERFACE IMPORTED)
  target_include_directories(tiny_${name} INTERFACE ${include_dir})
endfunction()

find_package(Threads REQUIRED)
target_link_libraries(tiny PRIVATE Threads::Threads)
find_package(ZLIB REQUIRED)
tiny_link(ZLIB::ZLIB z zlib1g-dev)
tiny_require_library(csv csv.h libcsv-dev)
tiny_require_library(exif libexif/exif-data.h libexif-dev)
# Not find_package: Debian's libzip-config.cmake fails unless libzip's tools are installed too.
tiny_require_library(zip zip.h libzip-dev)

# A distribution's C++ libraries are built for libstdc++, and do not link with libc++.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(_LIBCPP_VERSION version TINY_USES_LIBCXX)
find_package(fmt 9 REQUIRED)
add_library(tiny_fmt INTERFACE IMPORTED)
if(TINY_USES_LIBCXX)
  target_link_libraries(tiny_fmt INTERFACE fmt::fmt-header-only)
  target_link_libraries(tiny PRIVATE $<BUILD_INTERFACE:tiny_fmt>)
else()
  target_link_libraries(tiny_fmt INTERFACE fmt::fmt)
  tiny_link(tiny_fmt fmt libfmt-dev)
endif()

tiny_header_library(cereal cereal/cereal.hpp USCiLab/cereal v1.3.2 include)
tiny_header_library(json nlohmann/json.hpp nlohmann/json v3.11.2 single_include)
tiny_header_library(stb stb_image.h nothings/stb 8b5f1f37b5b75829fc72d38e7b5d4bcbf8a26d55 .)
if(TINY_BUILD_COMMAND)
  tiny_header_library(cli11 CLI/CLI.hpp CLIUtils/CLI11 v2.1.2 include)
endif()
if(TINY_BUILD_TESTS)
  tiny_header_library(doctest doctest/doctest.h doctest/doctest v2.4.9 .)
endif()
