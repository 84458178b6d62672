tiny_add_suite(data ZLIB::ZLIB tiny_stb)
