tiny_add_suite(presets)
