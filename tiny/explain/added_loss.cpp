#include "added_loss.h"

#include <algorithm>
#include <cmath>

#include "../graph/graph.h"
#include "../training/ranges.h"
#include "../training/token_loss.h"

namespace tiny::detail {

AddedLoss::AddedLoss(const Network& in_float) : network_(as_in_evaluation(in_float)) {
  Graph& graph = graph_of(network_);
  graph.keeps_gradients = true;
  for (Node& node : graph.nodes) node.trainable = false;  // the weights need no gradients
  for (const Link& link : graph.wiring) layers_.emplace_back(link.shape.channels);
}

void AddedLoss::start(const Batch& batch) {
  TokenSums sums;
  add_token_losses(network_.forward(batch.images, Mode::train), batch.targets, sums, &gradient_);
  tokens_ += batch_tokens_ = sums.tokens;
  Tensor for_input;
  network_.backward(gradient_, for_input);
}

void AddedLoss::add_errors(int index, const Tensor& exact, const Tensor& rounded) {
  const Node& node = graph_of(network_).nodes[index];
  if (!node.has_gradient) return;
  gradient_.resize(exact.dims());
  to_planar(node.gradient, exact.dims(), gradient_.data());
  const int steps = exact.dims().sample().pixels();
  for (int64_t at = 0; at < exact.size();) {
    for (Channel& channel : layers_[index]) {
      for (const int64_t end = at + steps; at < end; ++at) {
        // The gradient is that of the batch's mean loss, and not of its summed loss.
        const double change =
            double{gradient_[at]} * static_cast<double>(batch_tokens_) * (rounded[at] - exact[at]);
        channel.loss += change * change / 2;
        channel.largest = std::max(channel.largest, std::abs(exact[at]));
      }
    }
  }
}

void AddedLoss::describe(int index, LayerComparison& layer) const {
  std::vector<double> losses;
  std::vector<float> sizes;
  double sum = 0;
  for (const Channel& channel : layers_[index]) {
    losses.push_back(channel.loss);
    sizes.push_back(channel.largest);
    sum += channel.loss;
  }
  const auto worst = std::max_element(losses.begin(), losses.end());
  layer.added_loss = sum / static_cast<double>(std::max<int64_t>(tokens_, 1));
  layer.worst_channel = static_cast<int>(worst - losses.begin());
  layer.worst_channel_share = sum > 0 ? *worst / sum : 0;
  layer.widest_channel =
      static_cast<int>(std::max_element(sizes.begin(), sizes.end()) - sizes.begin());
  std::erase(sizes, 0.0F);
  std::sort(sizes.begin(), sizes.end());
  layer.widest_channel_ratio = sizes.empty() ? 1 : sizes.back() / sizes[(sizes.size() - 1) / 2];
}

const LayerComparison* loses_most(const std::vector<LayerComparison>& layers) {
  const auto worst =
      std::max_element(layers.begin(), layers.end(), [](const auto& a, const auto& b) {
        return a.added_loss.value_or(0) < b.added_loss.value_or(0);
      });
  return worst != layers.end() && worst->added_loss > 0 ? &*worst : nullptr;
}

std::string largest_loss_in_words(const std::vector<LayerComparison>& layers) {
  const LayerComparison* worst = loses_most(layers);
  if (!worst) return "";
  std::string words = fmt::format(
      "The model loses most in {}, whose rounding adds about {:.2g} to the loss. There it loses "
      "most "
      "in channel {}, which has {:.0f}% of that.",
      worst->name, worst->added_loss.value_or(0), worst->worst_channel,
      100 * worst->worst_channel_share);
  // Such a channel takes 3 bits or more from a typical channel, because all share one grid.
  if (worst->codes > 0 && worst->widest_channel_ratio >= 8) {
    words +=
        fmt::format(" Its channel {} is an outlier, {:.0f} times as large as the median channel.",
                    worst->widest_channel, worst->widest_channel_ratio);
  }
  return words;
}

}  // namespace tiny::detail
