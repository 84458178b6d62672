// What the fuzzers of the data readers share.
#pragma once

#include <cstdlib>
#include <cstring>

#include "../../tiny/data/interpret.h"

namespace fuzz {

using namespace tiny::detail::data;

// Takes the bytes through `read` and on to a batch, for each task. They may be refused, in one line
// that names the file.
template <class Read>
int read_samples(const uint8_t* bytes, size_t size, Read read, tiny::LoadOptions options = {}) {
  for (const auto task : {tiny::Task::classify, tiny::Task::regress}) {
    std::string_view rest(reinterpret_cast<const char*>(bytes), size);
    const Source source("file", [&](char* buffer, size_t wanted) {
      const size_t count = rest.copy(buffer, wanted);
      rest.remove_prefix(count);
      return count;
    });
    try {
      options.model.task = task;
      tiny::Data data{.recipe = options.model.recipe};
      const tiny::Dataset samples = interpret(read(source, options), options, data);
      if (samples.batches(4).at(0).images.empty()) std::abort();
    } catch (const tiny::Error& error) {
      if (std::strncmp(error.what(), "file: ", 6) != 0 || std::strchr(error.what(), '\n'))
        std::abort();
    }
  }
  return 0;
}

}  // namespace fuzz
