// The library has a file of this name too.
#pragma once

#include <tiny/tiny.h>

inline tiny::Network make_lenet() { return tiny::Network(tiny::preset("lenet")); }
