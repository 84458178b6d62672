tiny_add_sources(tiny)
add_subdirectory(data)
