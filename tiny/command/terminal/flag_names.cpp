#include "flag_names.h"

#include <algorithm>
#include <map>

#include "../../../kernels/base/format.h"

namespace tiny::command {
namespace {

// Most flags are the C++ name with dashes: time_column is --time-column. These are the others.
std::string flag_for(const Option& option) {
  static const std::map<std::string, std::string> irregular = {
      {"balances_classes", "--class-weights balanced"},
      {"batch_size", "--batch"},
      {"calibrate", "tiny quantize --data"},
      {"category_columns", "--categories"},
      {"classes", "tiny convert --classes"},
      {"freeze_for_learning", "--arithmetic integer"},
      {"ignored_columns", "--ignore"},
      {"label_columns", "--label-column"},
      {"learning_rate", "--lr"},
      {"number_columns", "--numbers"},
      {"output", "tiny convert --output"},
      {"tiny compare", "tiny compare"},
      {"vocabulary", "tiny convert --vocabulary"},
      {"warmup_epochs", "--warmup"},
  };
  std::string flag = "--" + option.name;
  std::replace(flag.begin(), flag.end(), '_', '-');
  if (irregular.contains(option.name)) flag = irregular.at(option.name);
  return option.values.empty() ? flag : flag + " " + detail::joined(option.values, ",");
}

}  // namespace

std::string with_flag_names(const Message& message) { return message.worded(flag_for); }

}  // namespace tiny::command
