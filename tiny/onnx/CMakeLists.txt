# Only the messages of onnx_proto are needed. libonnx itself knows no opset after its own release.
find_package(Protobuf QUIET)
find_path(TINY_onnx_INCLUDE_DIR onnx/onnx_pb.h)
find_library(TINY_onnx_LIBRARY onnx_proto)
set(found OFF)
if(Protobuf_FOUND AND TINY_onnx_INCLUDE_DIR AND TINY_onnx_LIBRARY)
  set(found ON)
endif()
option(TINY_ONNX "Read and write ONNX files" ${found})

if(NOT TINY_ONNX)
  message(STATUS "ONNX is off; it needs libonnx-dev, libprotobuf-dev and -DTINY_ONNX=ON")
  target_sources(tiny PRIVATE off/off.cpp)
elseif(NOT found)
  message(FATAL_ERROR "TINY_ONNX needs ONNX and protobuf. On Debian, install libonnx-dev and "
                      "libprotobuf-dev; or pass -DTINY_ONNX=OFF.")
else()
  tiny_add_sources(tiny)
  add_subdirectory(operators)
  target_include_directories(tiny SYSTEM PRIVATE ${TINY_onnx_INCLUDE_DIR} ${Protobuf_INCLUDE_DIRS})
  target_link_libraries(tiny PRIVATE ${TINY_onnx_LIBRARY} ${Protobuf_LIBRARY})
  set_source_files_properties(protobuf.cpp TARGET_DIRECTORY tiny PROPERTIES
                              COMPILE_DEFINITIONS "ONNX_NAMESPACE=onnx;ONNX_ML=1")
endif()
