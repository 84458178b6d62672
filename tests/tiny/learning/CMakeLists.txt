tiny_add_suite(learning)
