// The whole public API. docs/api.md is its manual.
//
// Every program pays for what these headers include. That is why a path is a std::string here:
// <filesystem> alone would add a fifth to the time that a short program takes to compile.
#pragma once

#include "../kernels/error.h"
#include "../kernels/machine.h"
#include "../kernels/operations.h"
#include "../kernels/quantization.h"
#include "../kernels/random.h"
#include "../kernels/tensor.h"
#include "../layers/catalog.h"
#include "../layers/custom.h"
#include "c_export/c_export.h"
#include "data/dataset.h"
#include "data/load.h"
#include "data/picture.h"
#include "explain/recording.h"
#include "files/save.h"
#include "frozen.h"
#include "network.h"
#include "onnx/onnx.h"
#include "presets.h"
#include "training/calibrate.h"
#include "training/evaluate.h"
#include "training/loss.h"
#include "training/optimizer.h"
#include "training/train.h"
#include "version.h"
