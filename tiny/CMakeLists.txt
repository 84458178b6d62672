tiny_add_sources(tiny)
add_subdirectory(data)
add_subdirectory(files)
add_subdirectory(training)
