#include "save.h"

#include "disk.h"
#include "model_file.h"

namespace tiny {

void save(const Network& network, const std::string& path) {
  detail::write_model_file(path, {network.describe()});
}

void save(const FrozenModel& model, const std::string& path) {
  detail::write_model_file(path, {model.describe()});
}

void save(const ModelDescription& description, const std::string& path) {
  detail::write_model_file(path, {description});
}

ModelDescription load_description(const std::string& path) {
  return detail::read_model_file(path).model;
}

Network load_network(const std::string& path) {
  const ModelDescription description = load_description(path);
  return detail::about(path, [&] {
    if (description.frozen) detail::fail("it holds a frozen model; load it with load_frozen");
    return Network(description);
  });
}

FrozenModel load_frozen(const std::string& path) {
  const ModelDescription description = load_description(path);
  return detail::about(path, [&] {
    if (!description.frozen) detail::fail("its model is not frozen; load it with load_network");
    return FrozenModel(description);
  });
}

}  // namespace tiny
