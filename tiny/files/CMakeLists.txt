tiny_add_sources(tiny)
target_link_libraries(tiny PRIVATE tiny_cereal tiny_json ZLIB::ZLIB)
