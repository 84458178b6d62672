tiny_add_suite(files ZLIB::ZLIB)
