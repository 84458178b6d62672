tiny_add_suite(sharing Threads::Threads)
