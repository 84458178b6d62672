tiny_add_suite(network)
if(TINY_SANITIZE MATCHES "address|thread")
  target_compile_definitions(test_network PRIVATE TINY_SANITIZER_OWNS_THE_HEAP)
endif()
