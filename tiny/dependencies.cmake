# Installed packages come first. A header-only one that is missing is downloaded at a pinned version.
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt 9 REQUIRED)

include(FetchContent)

# Makes the target tiny_<name> for the header-only library that has `header`.
function(tiny_header_library name header repository tag folder)
  find_path(TINY_${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${name})
  set(include_dir ${TINY_${name}_INCLUDE_DIR})
  if(NOT include_dir)
    # SOURCE_SUBDIR names a folder without a CMakeLists.txt: we want the headers alone.
    FetchContent_Declare(tiny_${name} GIT_REPOSITORY https://github.com/${repository}.git
                         GIT_TAG ${tag} SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(tiny_${name})
    set(include_dir ${tiny_${name}_SOURCE_DIR}/${folder})
  endif()
  add_library(tiny_${name} INTERFACE IMPORTED)
  target_include_directories(tiny_${name} INTERFACE ${include_dir})
endfunction()

tiny_header_library(cereal cereal/cereal.hpp USCiLab/cereal v1.3.2 include)
tiny_header_library(json nlohmann/json.hpp nlohmann/json v3.11.2 single_include)
tiny_header_library(stb stb_image.h nothings/stb 8b5f1f37b5b75829fc72d38e7b5d4bcbf8a26d55 .)
if(TINY_BUILD_COMMAND)
  tiny_header_library(cli11 CLI/CLI.hpp CLIUtils/CLI11 v2.1.2 include)
endif()
if(TINY_BUILD_TESTS)
  tiny_header_library(doctest doctest/doctest.h doctest/doctest v2.4.9 .)
endif()
