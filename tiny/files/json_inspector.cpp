// A first pass over the JSON, which builds no objects. It checks the limits before much memory is
// used. It also finds a key that is given twice, where the parser would silently keep the last one.
#include <nlohmann/json.hpp>
#include <set>

#include "../../kernels/base/fail.h"
#include "model_file.h"

namespace tiny::detail {
namespace {

class Inspector final : public nlohmann::json::json_sax_t {
 public:
  bool null() override { return count_number(); }
  bool boolean(bool) override { return count_number(); }
  bool number_integer(number_integer_t) override { return count_number(); }
  bool number_unsigned(number_unsigned_t) override { return count_number(); }
  bool number_float(number_float_t, const string_t&) override { return count_number(); }
  bool binary(binary_t&) override { return true; }
  bool string(string_t&) override { return count_entry(); }
  bool start_object(size_t) override { return open(); }
  bool start_array(size_t) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    if (!keys_.back().insert(name).second) fail("\"{:.80}\" is given twice; keep one", name);
    return count_entry();
  }

  bool parse_error(size_t, const std::string&, const nlohmann::json::exception& error) override {
    const std::string_view message = error.what();  // "[json.exception.parse_error.101] parse..."
    fail("it is not valid JSON in UTF-8; correct the {:.200}",
         message.substr(message.find(' ') + 1));
  }

 private:
  bool open() {
    if (keys_.size() == max_json_depth) {
      fail("it is nested deeper than the limit of {} levels; check its brackets", max_json_depth);
    }
    keys_.emplace_back();
    return count_entry();
  }

  bool close() {
    keys_.pop_back();
    return true;
  }

  bool count_number() {
    if (++numbers_ > max_json_numbers) {
      fail("it is over the limit of {} numbers in JSON; save such a large model as .tiny",
           max_json_numbers);
    }
    return true;
  }

  bool count_entry() {
    if (++entries_ > max_entries) {
      fail("it is over the limit of {} keys, texts and lists in JSON; use a smaller model",
           max_entries);
    }
    return true;
  }

  std::vector<std::set<std::string>> keys_;  // of each list or object that is open
  size_t entries_ = 0, numbers_ = 0;
};

}  // namespace

void inspect_json(std::string_view text) {
  if (text.size() > max_json_bytes) {
    fail("it is over the limit of {} bytes of JSON; save such a large model as .tiny",
         max_json_bytes);
  }
  Inspector inspector;
  nlohmann::json::sax_parse(text, &inspector, nlohmann::json::input_format_t::json, /*strict=*/true,
                            /*ignore_comments=*/true);
}

}  // namespace tiny::detail
