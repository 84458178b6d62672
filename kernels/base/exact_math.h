// Functions such as exp and log, built from + - * / in a fixed order, so that they give the same
// bits everywhere. The standard library's versions differ between platforms in the last bit, which
// is enough to change a training run. (std::sqrt is exactly rounded, so it is safe.)
#pragma once

namespace tiny::detail::exact {

double exp(double x);
double log(double x);
double tanh(double x);
double sigmoid(double x);
double cos_pi(double x);  // cos(pi * x), for x from 0 to 1
double cos(double x);
double sin(double x);

}  // namespace tiny::detail::exact
