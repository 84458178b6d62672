# The library and the command are made of parts. Each part is compiled as one file, with its flags.

# Makes the object library tiny_<name>. OPTIMIZE takes the place of -O3 in a release build. In
# another build with sanitizers, such a part is not optimized, as that would take longer than its
# tests run.
function(tiny_add_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "" "FOLDERS;OPTIMIZE;FLAGS;USES")
  add_library(tiny_${name} OBJECT)
  tiny_add_sources(tiny_${name} ${part_FOLDERS})
  set_target_properties(tiny_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(tiny_${name} PRIVATE tiny_fmt ${part_USES})
  # Nothing here reads errno or the floating-point flags, and keeping them stops loops from vectorizing.
  target_compile_options(tiny_${name} PRIVATE -fno-math-errno -fno-trapping-math ${part_FLAGS})
  if(NOT EMSCRIPTEN)
    target_compile_options(tiny_${name} PRIVATE -fno-semantic-interposition)
  endif()
  target_compile_options(tiny_${name} PRIVATE "$<${is_release}:${part_OPTIMIZE}>")
  if(TINY_BUILD_FUZZERS)
    target_compile_options(tiny_${name} PRIVATE -fsanitize=fuzzer-no-link)
  endif()
  if(TINY_SANITIZE AND part_OPTIMIZE)
    target_compile_options(tiny_${name} PRIVATE "$<$<NOT:${is_release}>:-O0>")
  endif()
  set(objects ${objects} $<TARGET_OBJECTS:tiny_${name}> PARENT_SCOPE)
endfunction()

# Nearly all of the time that tiny runs is spent in the kernels, which keep the build type's -O3.
# What calls them compiles in two thirds of the time like this, and runs no slower.
set(brisk -O1 -fstrict-aliasing -ftree-vectorize)

# Of an inline function, the linker keeps the first copy that it meets. So the parts that are least
# optimized come last, and an instruction set's part comes after those that run on any processor.
set(objects "")
tiny_add_part(kernels FOLDERS kernels/base kernels/quantize kernels/runtime kernels/tiled
                              kernels/isa/portable kernels/linear kernels/ops)
tiny_add_part(networks FOLDERS layers/describe layers/core layers tiny/model tiny/graph tiny/training
                               tiny/files tiny/learning tiny/explain tiny
              OPTIMIZE ${brisk} USES ZLIB::ZLIB tiny_cereal tiny_json)
target_compile_definitions(tiny_networks PRIVATE TINY_VERSION="${PROJECT_VERSION}")
add_subdirectory(tiny/explain)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  tiny_add_part(avx2 FOLDERS kernels/isa/avx2 FLAGS -mavx2 -mfma)
  tiny_add_part(avx_vnni FOLDERS kernels/isa/avx_vnni FLAGS -mavx2 -mfma -mavxvnni)
  tiny_add_part(avx512 FOLDERS kernels/isa/avx512 FLAGS -mavx2 -mfma -mavx512f -mavx512bw)
  tiny_add_part(avx512_vnni FOLDERS kernels/isa/avx512_vnni
                FLAGS -mavx2 -mfma -mavx512f -mavx512bw -mavx512vnni)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  tiny_add_part(neon FOLDERS kernels/isa/neon)
  tiny_add_part(neon_dot FOLDERS kernels/isa/neon_dot FLAGS -march=armv8.2-a+dotprod)
elseif(EMSCRIPTEN)
  tiny_add_part(wasm FOLDERS kernels/isa/wasm)
  # Otherwise a loop that has one 64-bit sum in it works on only two values at a time.
  target_compile_options(tiny_kernels PRIVATE "SHELL:-mllvm -vectorizer-maximize-bandwidth")
endif()

# The core needs only header libraries and zlib.
add_library(tiny_core STATIC ${objects})
target_link_libraries(tiny_core PRIVATE Threads::Threads ZLIB::ZLIB)
if(TINY_CORE_ONLY)
  return()
endif()

# These loops over pixels stay optimized with sanitizers, or their tests would take minutes.
# They keep -O3, with which a JPEG takes a fifth less time, except in the lab, which must stay small.
list(TRANSFORM brisk REPLACE ".+" "$<$<AND:${is_release},$<BOOL:${EMSCRIPTEN}>>:\\0>" OUTPUT_VARIABLE in_lab)
tiny_add_part(pictures FOLDERS tiny/data/pictures tiny/data/pictures/digit
              FLAGS ${in_lab} USES ZLIB::ZLIB tiny_stb tiny_exif)
# What passes between tiny and other programs: their models first, as data/ has a second `Array`.
tiny_add_part(exchange FOLDERS tiny/exchange/graph tiny/exchange/graph/operators
              tiny/exchange/graph/transformer tiny/exchange/onnx OPTIMIZE ${brisk} USES tiny_protozero)
if(TINY_TFLITE)
  add_subdirectory(tiny/exchange/tflite)
else()
  tiny_add_sources(tiny_exchange tiny/exchange/tflite/off)
endif()
add_subdirectory(tiny/data/sound)
add_subdirectory(tiny/exchange/c)
tiny_add_sources(tiny_exchange tiny/exchange tiny/data tiny/data/formats tiny/data/table)
target_link_libraries(tiny_exchange PRIVATE ZLIB::ZLIB tiny_csv tiny_json tiny_zip)
# The lab has the bundled data among its files in memory.
target_compile_definitions(tiny_exchange PRIVATE
                           TINY_DATA_DIR="$<$<NOT:$<BOOL:${EMSCRIPTEN}>>:${PROJECT_SOURCE_DIR}>/data")

add_library(tiny STATIC ${objects})
add_library(tiny::tiny ALIAS tiny)
target_compile_features(tiny PUBLIC cxx_std_20)
target_link_libraries(tiny PRIVATE Threads::Threads ${tiny_links})
if(TINY_SANITIZE)
  target_link_options(tiny INTERFACE -fsanitize=${TINY_SANITIZE})
endif()
target_include_directories(tiny PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)

set(command_folders tiny/command tiny/command/terminal tiny/command/flags tiny/command/commands)
if(EMSCRIPTEN)
  tiny_add_part(front FOLDERS ${command_folders} tiny/lab OPTIMIZE -O1
                USES tiny::tiny tiny_cli11 tiny_json tiny_zip)
  add_subdirectory(tiny/lab)
elseif(TINY_BUILD_COMMAND)
  tiny_add_part(front FOLDERS ${command_folders} OPTIMIZE -O1 USES tiny::tiny tiny_cli11 tiny_json)
  # main.cpp is left out of that part, since tiny-mpi has its own.
  get_target_property(sources tiny_front SOURCES)
  list(FILTER sources EXCLUDE REGEX /main.cpp$)
  set_property(TARGET tiny_front PROPERTY SOURCES ${sources})
  if(TINY_MPI OR (NOT DEFINED TINY_MPI AND PROJECT_IS_TOP_LEVEL AND NOT TINY_PYTHON))
    add_subdirectory(tiny/mpi)
  endif()
  # Made of the parts and not of the archive, since that would put the command's own code first.
  add_executable(tiny_command ${objects} tiny/command/main.cpp)
  set_target_properties(tiny_command PROPERTIES OUTPUT_NAME tiny)
  if(NOT CMAKE_RUNTIME_OUTPUT_DIRECTORY) # in another project, it would lie where the folder tiny does
    set_target_properties(tiny_command PROPERTIES RUNTIME_OUTPUT_DIRECTORY tiny/command)
  endif()
  target_link_libraries(tiny_command PRIVATE tiny::tiny tiny_fmt)
endif()
