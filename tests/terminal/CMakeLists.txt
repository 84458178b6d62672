# The scripts here need tmux and gdb, so .ci/run starts them, and not CTest.
add_executable(gdb_subject EXCLUDE_FROM_ALL gdb_subject.cpp)
target_link_libraries(gdb_subject PRIVATE tiny::tiny)
target_compile_options(gdb_subject PRIVATE -g)
