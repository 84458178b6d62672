// The code that flatc makes from schema.fbs.
#pragma once

#include <climits>
#undef ARG_MAX  // an operator's name here, and a macro in the C libraries of macOS and Emscripten

#include <tflite_schema.h>
