// The .tiny format:
//
//   magic (8 bytes) | cereal's portable binary archive | CRC-32 of all before it (4 bytes)
//                     `- byte order, format version, model, columns, recipe, training state
#include <cereal/archives/portable_binary.hpp>
#include <concepts>
#include <sstream>

#include "../../kernels/base/fail.h"
#include "../../kernels/base/limits.h"
#include "../model/inputs.h"
#include "checksum.h"
#include "model_file.h"
#include "packed.h"
#include "upgrade.h"

namespace tiny::detail {
namespace {

constexpr size_t checksum_bytes = 4;

[[noreturn]] void fail_damaged(std::string_view sign) {
  fail("the file is damaged or cut short ({}); save or copy it again", sign);
}

std::string checksum_of(std::string_view bytes) {
  const uint32_t crc = crc32_of(bytes);
  std::string little_endian;
  for (size_t i = 0; i < checksum_bytes; ++i) little_endian += static_cast<char>(crc >> (8 * i));
  return little_endian;
}

// The layout of the file, described once for both reading and writing: each `transfer` writes its
// argument or fills it. Containers do not use cereal's own functions. Those would allocate any
// length that a damaged file claims, and they spend 8 bytes on each length.
template <class Archive>
class Fields {
 public:
  Fields(Archive& archive, std::streambuf& buffer, uint32_t version)
      : archive_(archive), buffer_(buffer), version_(version) {}

  void transfer(ModelFile& file) {
    ModelDescription& model = file.model;
    each(model.frozen, model.input.channels, model.input.height, model.input.width);
    each(model.classes, model.options, model.arrays, model.layers);
    if (version_ > 1) each(model.columns, model.recipe);
    each(file.training.options, file.training.arrays);
    if (version_ == 1 && buffer_.in_avail() > 0) {
      transfer(model.columns);
      if (model.columns.empty()) fail_damaged("there are bytes after its end");
    }
  }

 private:
  static constexpr bool reading = Archive::is_loading::value;
  static constexpr size_t packed_type = array_type_names.size();

  void each(auto&... fields) { (transfer(fields), ...); }

  void transfer(LayerDescription& layer) {
    each(layer.kind, layer.name, layer.inputs, layer.options, layer.arrays);
  }

  void transfer(Recipe& recipe) {
    RecipeRecord record = record_of(recipe);
    each(record.options, record.arrays, record.table);
    if constexpr (reading) recipe = recipe_of(record);
  }

  void transfer(Column& column) {
    each(column.name, column.place);
    const size_t role = index(static_cast<size_t>(column.role), column_role_names.size());
    if constexpr (reading) column.role = static_cast<ColumnRole>(role);
    transfer(column.categories);
    if (version_ >= 4) each(column.offset, column.unit, column.low, column.high);
  }

  void transfer(Array& array) {
    transfer(array.dims);
    std::optional<PackedArray> packed = reading ? std::nullopt : packed_form(array);
    const size_t type =
        index(packed ? packed_type : array.values.index(), packed_type + (version_ >= 3));
    if (type != packed_type) return as_type(array.values, type);
    if constexpr (reading) packed.emplace();
    each(packed->is_signed, packed->lowest, packed->bits, packed->count, packed->bytes);
    if constexpr (reading) {
      if (!unpack(*packed, array)) fail_damaged("an array of packed codes is invalid");
    }
  }

  void transfer(std::integral auto& number) { archive_(number); }
  void transfer(std::floating_point auto& number) { archive_(number); }

  void transfer(bool& flag) {
    const bool value = index(flag, 2) == 1;
    if constexpr (reading) flag = value;
  }

  template <class... Types>
  void transfer(std::variant<Types...>& variant) {
    as_type(variant, index(variant.index(), sizeof...(Types)));
  }

  void as_type(auto& variant, size_t type) {
    if constexpr (reading) choose_type(variant, type);
    std::visit([&](auto& value) { this->transfer(value); }, variant);
  }

  void transfer(std::string& text) { numbers(text, max_entries); }

  template <class Item>
  void transfer(std::vector<Item>& items) {
    if constexpr (std::is_arithmetic_v<Item>) {
      numbers(items, max_parameters);
    } else {
      const size_t limit = std::is_same_v<Item, LayerDescription> ? max_layers : max_entries;
      items.resize(length(items.size(), 4, limit));
      for (Item& item : items) transfer(item);
    }
  }

  template <class Value>
  void transfer(std::map<std::string, Value, std::less<>>& table) {
    const size_t count = length(table.size(), 6, max_entries);
    if constexpr (reading) {
      for (size_t i = 0; i < count; ++i) {
        std::string name;
        transfer(name);
        if (i > 0 && name <= table.rbegin()->first) fail_damaged("its names are out of order");
        transfer(table[name]);
      }
    } else {
      for (auto& [key, value] : table) {
        std::string name = key;
        each(name, as_written(value));
      }
    }
  }

  // JSON cannot tell an empty list of lists from an empty list of numbers. This format writes both
  // in the same way too, so that converting to JSON and back changes nothing.
  OptionValue& as_written(OptionValue& option) {
    const auto* lists = std::get_if<IntegerLists>(&option);
    return lists && lists->empty() ? empty_list_ : option;
  }
  Array& as_written(Array& array) { return array; }

  void numbers(auto& values, size_t limit) {
    values.resize(length(values.size(), sizeof(values[0]), limit));
    archive_(cereal::binary_data(values.data(), values.size() * sizeof(values[0])));
  }

  // One byte that picks one of `choices`.
  size_t index(size_t chosen, size_t choices) {
    auto byte = static_cast<uint8_t>(chosen);
    archive_(byte);
    if (byte >= choices) fail_damaged("it has an unknown type of value");
    return byte;
  }

  // Transfers a count of items, as four bytes. Each item takes at least `item_bytes` of the file.
  size_t length(size_t size, size_t item_bytes, size_t limit) {
    auto count = static_cast<uint32_t>(size);
    archive_(count);
    if (reading && count > static_cast<size_t>(buffer_.in_avail()) / item_bytes) {
      fail_damaged(fmt::format("a length of {} reaches past its end", count));
    }
    if (count > limit) fail("a list of {} items in it is over the limit of {}", count, limit);
    return count;
  }

  Archive& archive_;
  std::streambuf& buffer_;
  uint32_t version_;
  OptionValue empty_list_ = std::vector<int>();
};

// Lets a stream read the bytes in place. A copy would double the memory that a large file needs.
struct ByteView : std::streambuf {
  explicit ByteView(std::string_view bytes) {
    char* start = const_cast<char*>(bytes.data());
    setg(start, start, start + bytes.size());
  }
};

}  // namespace

std::string to_binary(const ModelFile& file) {
  check_contents(file);
  std::ostringstream stream;
  stream << binary_magic;
  using Archive = cereal::PortableBinaryOutputArchive;
  Archive archive(stream, Archive::Options::LittleEndian());
  archive(format_version);
  // The cast is safe, because writing does not change `file`.
  Fields(archive, *stream.rdbuf(), format_version).transfer(const_cast<ModelFile&>(file));
  std::string bytes = std::move(stream).str();
  bytes += checksum_of(bytes);
  if (bytes.size() > max_binary_bytes) {
    fail("its {} bytes would be over the limit of {}", bytes.size(), max_binary_bytes);
  }
  return bytes;
}

ModelFile from_binary(std::string_view bytes) {
  if (!binary_magic.starts_with(bytes.substr(0, binary_magic.size()))) {
    fail("it does not start as a .tiny file does; give a model that tiny wrote, or a .json file");
  }
  if (bytes.size() < binary_magic.size() + checksum_bytes) fail_damaged("it has no checksum");
  const std::string_view checked = bytes.substr(0, bytes.size() - checksum_bytes);
  ByteView buffer(checked.substr(binary_magic.size()));
  if (buffer.sgetc() != 1) fail_damaged("its byte order is not marked little-endian");
  std::istream stream(&buffer);
  ModelFile file;
  try {
    cereal::PortableBinaryInputArchive archive(stream);
    uint32_t version = 0;
    archive(version);
    check_version(version);  // first, as a later version may have another kind of checksum
    if (!bytes.ends_with(checksum_of(checked))) fail_damaged("its checksum does not match");
    Fields(archive, buffer, version).transfer(file);
    upgrade(file, version);
  } catch (const cereal::Exception&) {
    fail_damaged("it ends too early");
  }
  if (buffer.in_avail() > 0) fail_damaged("there are bytes after its end");
  check_contents(file);
  return file;
}

}  // namespace tiny::detail
