// The arrays of numbers in the page of `tiny explore`. page/data.js reads them. Each is written
// once, in a short form that loses nothing, and is referred to by its number.
#pragma once

#include <map>
#include <vector>

#include "../../kernels/quantize/quantization.h"
#include "page.h"

namespace tiny::detail {

class PageArrays {
 public:
  using Numbers = std::vector<double>;

  // These return what the page's data holds in place of the array.
  Json add(const Numbers& numbers);
  Json add(const Tensor& tensor);  // null if it is empty
  // Values that lie exactly on the grid of `like` are written as codes, which take a quarter of the
  // room. Often the page has those codes already.
  Json add(const Tensor& tensor, const QuantizedTensor* like);

  // If value (o, i) of the tensor is exactly rows[o] × columns[i] × scales[o] in floats, it will be
  // written as these three lists. The weight gradients of a fully connected layer are like that.
  void offer_factors(const Tensor& tensor, const Numbers& rows, const Numbers& columns,
                     const Numbers& scales);

  const Json& list() const { return list_; }
  int64_t bytes() const { return bytes_; }  // that the list takes in the page

 private:
  size_t append(Json entry);

  Json list_ = Json::array();
  int64_t bytes_ = 0;
  std::map<std::pair<std::string, std::string>, size_t> numbers_;  // by an array's type and bytes
};

}  // namespace tiny::detail
