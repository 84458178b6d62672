add_executable(tiny_command)
tiny_add_sources(tiny_command)
set_target_properties(tiny_command PROPERTIES OUTPUT_NAME tiny)
target_link_libraries(tiny_command PRIVATE tiny::tiny tiny_cli11 tiny_json fmt::fmt)
target_compile_definitions(tiny_command PRIVATE TINY_VERSION="${PROJECT_VERSION}")
# The time goes into the library. Optimizing CLI11 and JSON any harder only slows the build.
target_compile_options(tiny_command PRIVATE $<$<CONFIG:Release>:-O1> $<$<BOOL:${TINY_SANITIZE}>:-O0>)
