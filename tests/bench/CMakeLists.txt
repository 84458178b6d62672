# Built only by ./run in this folder, which says where oneDNN is.
if(TINY_ONEDNN_DIR)
  add_executable(bench_layers layers.cpp)
  target_compile_options(bench_layers PRIVATE -O1)
  target_include_directories(bench_layers SYSTEM PRIVATE ${TINY_ONEDNN_DIR}/include)
  target_link_libraries(bench_layers PRIVATE tiny::tiny tiny_fmt ${TINY_ONEDNN_DIR}/lib/libdnnl.so)
  # oneDNN brings a newer libstdc++ along, which is found beside it when the program starts.
  target_link_options(bench_layers PRIVATE LINKER:--allow-shlib-undefined)
endif()
