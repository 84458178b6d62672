// The whole public API. docs/api.md is its manual.
//
// Every program pays for what these headers include. That is why a path is a std::string here:
// <filesystem> alone would add a fifth to the time that a short program takes to compile.
#pragma once

#include "../kernels/base/error.h"
#include "../kernels/base/random.h"
#include "../kernels/base/tensor.h"
#include "../kernels/ops/operations.h"
#include "../kernels/ops/quantize.h"
#include "../kernels/runtime/machine.h"
#include "../layers/describe/catalog.h"
#include "../layers/describe/custom.h"
#include "data/load.h"
#include "data/pictures/picture.h"
#include "exchange/c/c_export.h"
#include "exchange/freezing.h"
#include "exchange/onnx/onnx.h"
#include "exchange/tflite/tflite.h"
#include "explain/recording.h"
#include "files/save.h"
#include "graph/frozen.h"
#include "graph/network.h"
#include "learning/learner.h"
#include "model/presets.h"
#include "training/anomaly.h"
#include "training/calibrate.h"
#include "training/dataset.h"
#include "training/evaluate.h"
#include "training/loss.h"
#include "training/optimizer.h"
#include "training/train.h"
#include "version.h"
