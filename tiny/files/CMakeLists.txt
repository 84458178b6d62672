tiny_add_sources(tiny)
target_link_libraries(tiny PRIVATE $<BUILD_INTERFACE:tiny_cereal> $<BUILD_INTERFACE:tiny_json>)
