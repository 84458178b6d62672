# The manifest makes UTF-8 the encoding of the arguments, and of the file names that C libraries get.
target_sources(tiny_command PRIVATE manifest.rc)

# tiny.exe looks for the bundled sample beside itself.
if(PROJECT_IS_TOP_LEVEL)
  file(COPY ${PROJECT_SOURCE_DIR}/data/sample DESTINATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/data)
endif()
