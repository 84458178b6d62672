# What MinGW's compiler needs, to build tiny correctly.

# A target that is compiled as one file may have more sections than a plain object file can hold.
add_compile_options(-Wa,-mbig-obj)
add_link_options(-Wl,--stack,8388608) # as on Linux
# The macros of <windows.h> take names such as `near` and `ERROR`, so no other file may see them.
set_source_files_properties(kernels/runtime/platform.cpp tiny/command/terminal/console.cpp PROPERTIES
                            SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS WIN32_LEAN_AND_MEAN)
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  return()
endif()

# GCC aligns Windows' stack to only 16 bytes, but then stores AVX vectors there with instructions
# that need 32 or 64 (its bug 54412). The assembler swaps those for instructions that need none.
add_compile_options(-Wa,-muse-unaligned-vector-move)

# GCC 12.2's std::filesystem::path gives its text as UTF-8, but reads text as Latin-1 (its bug 95048).
# A corrected copy of that header is found before the compiler's own.
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12.3)
  find_file(TINY_PATH_HEADER bits/fs_path.h PATHS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES}
            NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  file(READ ${TINY_PATH_HEADER} header)
  string(REPLACE "_UCvt : std::codecvt<wchar_t, char, std::mbstate_t>"
                 "_UCvt : std::codecvt_utf8_utf16<wchar_t>" header "${header}")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/corrected/bits/fs_path.h CONTENT "@header@" @ONLY)
  include_directories(SYSTEM ${PROJECT_BINARY_DIR}/corrected)
endif()
