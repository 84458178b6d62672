tiny_add_sources(tiny)

# Adds a subfolder's files, compiled with flags that no other file gets.
function(tiny_add_kernels folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  target_sources(tiny PRIVATE ${sources})
  set_source_files_properties(${sources} TARGET_DIRECTORY tiny PROPERTIES COMPILE_OPTIONS "${ARGN}")
endfunction()

tiny_add_kernels(tiled)
tiny_add_kernels(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  tiny_add_kernels(avx2 -mavx2 -mfma)
  tiny_add_kernels(avx_vnni -mavx2 -mfma -mavxvnni)
  tiny_add_kernels(avx512_vnni -mavx2 -mfma -mavx512f -mavx512bw -mavx512vnni)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  tiny_add_kernels(neon)
  tiny_add_kernels(neon_dot -march=armv8.2-a+dotprod)
endif()
