tiny_add_suite(training)
