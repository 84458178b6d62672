# test_front_ends.py compares this program's models with Python's and the command's.
add_executable(train_plainly program/train_plainly.cpp)
target_link_libraries(train_plainly PRIVATE tiny::tiny)
