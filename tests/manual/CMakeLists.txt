# Every C++ block of the README and the manual is compiled, and those of docs/api.md are run too.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT manual.cpp DEPENDS extract.cmake ${pages} VERBATIM
                   COMMAND ${CMAKE_COMMAND} "-Dpages=${pages}"
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake)

add_executable(test_manual ${CMAKE_CURRENT_BINARY_DIR}/manual.cpp)
target_link_libraries(test_manual PRIVATE tiny::tiny)
target_compile_options(test_manual PRIVATE -Wno-unused -Wno-shadow -Wno-return-type)
add_test(NAME manual COMMAND test_manual)
