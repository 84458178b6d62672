// The names that the manual's C++ blocks may use without declaring them.
#pragma once

#include <cstdio>
#include <vector>

#include "../../tiny/tiny.h"

struct Given {
  tiny::Network& net;
  tiny::Adam& adam;
  const tiny::Data& data;
  const tiny::Batch& batch;
  const tiny::Tensor& sample;
  int samples;
  std::vector<float> values, x, y;
  std::vector<int> labels;

  template <class... Values>
  void use(const Values&...);
};
