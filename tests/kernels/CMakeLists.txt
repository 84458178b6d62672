tiny_add_suite(kernels tiny_core)
if(TINY_SANITIZE) # without optimization, the reference kernels would run for minutes
  target_compile_options(test_kernels PRIVATE -O1)
  set_target_properties(test_kernels PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
endif()

# The VNNI kernels once more, with SIMDe standing in for the instructions that a processor may lack.
find_path(TINY_SIMDE_INCLUDE_DIR simde/x86/avx512.h)
if(TINY_SIMDE_INCLUDE_DIR AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_sources(test_kernels PRIVATE emulated/vnni.cpp)
  set_source_files_properties(emulated/vnni.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                              COMPILE_OPTIONS "-O1;-mavx2;-mfma;-Wno-psabi;-fno-sanitize=all")
  target_include_directories(test_kernels SYSTEM PRIVATE ${TINY_SIMDE_INCLUDE_DIR})
  target_compile_definitions(test_kernels PRIVATE TINY_EMULATED_VNNI)
endif()
