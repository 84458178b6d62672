tiny_add_suite(layers)
