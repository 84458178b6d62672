tiny_add_sources(tiny)
add_subdirectory(digit)

# Finds a C library by its header and its name, and links it.
function(tiny_link_c_library name header package)
  find_path(TINY_${name}_INCLUDE_DIR ${header})
  find_library(TINY_${name}_LIBRARY ${name})
  if(NOT TINY_${name}_INCLUDE_DIR OR NOT TINY_${name}_LIBRARY)
    message(FATAL_ERROR "lib${name} is missing. On Debian, install ${package}.")
  endif()
  target_include_directories(tiny SYSTEM PRIVATE ${TINY_${name}_INCLUDE_DIR})
  target_link_libraries(tiny PRIVATE ${TINY_${name}_LIBRARY})
endfunction()

tiny_link_c_library(csv csv.h libcsv-dev)
tiny_link_c_library(exif libexif/exif-data.h libexif-dev)
# Not find_package: Debian's libzip-config.cmake fails unless libzip's tools are installed too.
tiny_link_c_library(zip zip.h libzip-dev)

target_link_libraries(tiny PRIVATE ZLIB::ZLIB $<BUILD_INTERFACE:tiny_stb>)

set_source_files_properties(bundled_sample.cpp TARGET_DIRECTORY tiny PROPERTIES
                            COMPILE_DEFINITIONS TINY_DATA_DIR="${PROJECT_SOURCE_DIR}/data")
