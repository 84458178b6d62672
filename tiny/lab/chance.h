// A paired test: do two models differ by more than noise, on the same samples?
#pragma once

#include <vector>

namespace tiny::lab {

// Each change is one sample's error with the second model, minus its error with the first. If the
// models are equally good, each change could just as well have had the other sign. This returns the
// probability that random signs give a total at least as far from 0 as the real total.
//
// If all changes other than 0 have the same size, as for right and wrong classes, this is McNemar's
// exact test. Otherwise the probability is estimated from 10,000 tries, with a fixed seed.
double chance_of_total(std::vector<double> changes);

}  // namespace tiny::lab
