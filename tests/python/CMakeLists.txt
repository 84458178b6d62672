# test_front_ends.py compares these programs' files with Python's and the command's.
foreach(program train_plainly export_plainly)
  add_executable(${program} program/${program}.cpp)
  target_link_libraries(${program} PRIVATE tiny::tiny)
endforeach()
