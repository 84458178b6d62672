#include "fingerprint.h"

#include <algorithm>
#include <numeric>

#include "../files/checksum.h"

namespace tiny::detail {
namespace {

// With this many hashes, any tenth of the training samples still has about 25 of them.
constexpr size_t remembered_hashes = 256;

// A CRC keeps some of the pattern of its input, so its bits are mixed before they are sorted.
int32_t mixed_hash(uint32_t crc) { return static_cast<int32_t>(Random(crc).next() >> 33); }

// The CRC-32 of each sample's inputs, in the order in which they lie in memory.
std::vector<uint32_t> crcs_of(const Dataset& data) {
  const auto bytes = data.pixels().empty() ? std::as_bytes(std::span<const float>(data.inputs()))
                                           : std::as_bytes(data.pixels());
  const size_t size = bytes.size() / std::max(data.size(), 1);
  std::vector<uint32_t> crcs(data.size());
  for (int n = 0; n < data.size(); ++n) crcs[n] = crc32_of(bytes.subspan(n * size, size));
  return crcs;
}

}  // namespace

// A signal may be loaded as steps x channels, and be transposed later. It must have the same hash
// in both forms.
std::vector<uint32_t> hash_samples(const Dataset& data) {
  const auto [channels, height, width] = data.shape();
  const bool may_be_turned = channels == 1 && width > 1 && height > width;
  return may_be_turned ? crcs_of(data.reshaped({width, 1, height}, true)) : crcs_of(data);
}

void remember_samples(const Dataset& data, TrainingFile& learned) {
  std::vector<int32_t>& hashes = learned.hashes;
  for (const uint32_t crc : hash_samples(data)) hashes.push_back(mixed_hash(crc));
  std::sort(hashes.begin(), hashes.end());
  hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
  hashes.resize(std::min(hashes.size(), remembered_hashes));
  hashes.shrink_to_fit();
}

// The model has kept all hashes of its training samples up to some limit. So only samples with a
// hash under that limit can be looked up. They are a random subset, which represents all samples.
double share_learned(const Dataset& data, const Recipe& recipe) {
  if (!recipe.trained_on || data.empty()) return 0;
  const std::vector<int32_t>& known = recipe.trained_on->hashes;
  const int32_t largest = known.size() < remembered_hashes ? INT32_MAX : known.back();
  double looked_up = 0, found = 0;
  for (const uint32_t crc : hash_samples(data)) {
    looked_up += mixed_hash(crc) <= largest;
    found += std::binary_search(known.begin(), known.end(), mixed_hash(crc));
  }
  const double in_file = length_of_training_file(data, *recipe.trained_on);
  const double kept = 1 - recipe.split.value_or(SplitRule{}).share;
  return std::max(found / std::max(looked_up, 1.0), kept * in_file / data.size());
}

bool overlaps_training(const Dataset& data, const Recipe& recipe) {
  return share_learned(data, recipe) >= 0.1;
}

int length_of_training_file(const Dataset& data, const TrainingFile& file) {
  if (file.checksum == 0) return 0;
  std::vector<uint32_t> sums = crcs_of(data);
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  return static_cast<int>(sums.rend() - std::find(sums.rbegin(), sums.rend(), file.checksum));
}

uint32_t checksum_of_samples(const Dataset& data) {
  const std::vector<uint32_t> crcs = crcs_of(data);
  return std::accumulate(crcs.begin(), crcs.end(), uint32_t{0});
}

}  // namespace tiny::detail
