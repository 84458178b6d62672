// The whole public API. docs/api.md is its manual.
#pragma once

#include "../kernels/error.h"
#include "../kernels/machine.h"
#include "../kernels/quantization.h"
#include "../kernels/random.h"
#include "../kernels/tensor.h"
#include "../layers/catalog.h"
#include "data/dataset.h"
#include "data/load.h"
#include "data/picture.h"
#include "files/save.h"
#include "frozen.h"
#include "network.h"
#include "presets.h"
#include "training/calibrate.h"
#include "training/loss.h"
#include "training/train.h"
