// The two formats as such, on descriptions that no layer ever sees.
#include <zlib.h>

#include <bit>
#include <cmath>
#include <limits>

#include "../../../tiny/files/model_file.h"
#include "../../support.h"

using namespace tiny;
using namespace tiny::detail;
using test::check_refused;

namespace {

// One of every type, with awkward values.
ModelFile sample() {
  using Limits = std::numeric_limits<float>;
  const std::vector<float> reals = {-0.0F,           1, 0.1F, 7.038531e-26F, Limits::denorm_min(),
                                    Limits::lowest()};
  const LayerDescription layer = {.kind = "mine",
                                  .options = {{"flag", true},
                                              {"whole", INT64_MIN},
                                              {"real", 2.0},
                                              {"word", std::string("same")},
                                              {"list", std::vector{3, -5}},
                                              {"table", IntegerLists{{0, 1}, {}}},
                                              {"none", std::vector<int>{}}},
                                  .name = "a \"b\"\n\\",
                                  .inputs = {"input", "x"},
                                  .arrays = {{"f", {{2, 3, 1}, reals}},
                                             {"u", {{2}, std::vector<uint8_t>{0, 255}}},
                                             {"s", {{2}, std::vector<int8_t>{-128, 127}}},
                                             {"i", {{}, std::vector<int32_t>{INT32_MIN}}},
                                             {"empty", {{0}, std::vector<float>{}}}}};
  return {{.frozen = true,
           .input = {3, 5, 7},
           .classes = {"chat", "猫", "007"},
           .options = {{"seed", INT64_MAX}},
           .arrays = {{"range", {{2}, std::vector<float>{0, 1}}}},
           .layers = {layer, {.kind = "relu"}}},
          {.options = {{"loss_sum", 0.1}}, .arrays = {{"first/w", {{1}, std::vector<float>{3}}}}}};
}

std::string with_right_checksum(std::string bytes) {
  const uLong crc = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size() - 4);
  for (int i = 0; i < 4; ++i) bytes[bytes.size() - 4 + i] = static_cast<char>(crc >> (8 * i));
  return bytes;
}

bool is_refused(ModelFile (*read)(std::string_view), std::string_view bytes) {
  try {
    read(bytes);
    return false;
  } catch (const Error&) {
    return true;
  }
}

void check_json_refused(std::string_view text, std::initializer_list<std::string_view> parts) {
  check_refused([&] { from_json(text); }, parts);
}

void check_layer_refused(const std::string& layer, std::initializer_list<std::string_view> parts) {
  check_json_refused(R"({"input": [4], "layers": [{"kind": "relu"}, )" + layer + "]}", parts);
}

}  // namespace

TEST_CASE("both formats keep every bit") {
  const std::string bytes = to_binary(sample());
  CHECK(from_binary(bytes) == sample());
  CHECK(from_json(to_json(sample())) == sample());
  CHECK((to_binary(from_json(to_json(sample()))) == bytes));  // unlike ==, this tells -0 from 0

  Random random;
  std::vector<float> reals;
  while (reals.size() < 20000) {
    const auto real = std::bit_cast<float>(static_cast<uint32_t>(random.next()));
    if (std::isfinite(real)) reals.push_back(real);
  }
  const ModelFile file = {
      {.options = {{"none", IntegerLists{}}}, .arrays = {{"any", {{200, 100}, reals}}}}};
  CHECK((to_binary(from_json(to_json(file))) == to_binary(file)));
}

TEST_CASE("the binary layout is that of the manual") {
  using namespace std::string_literals;
  const ModelFile file = {{.input = {1, 2, 3}, .options = {{"a", true}}}};
  const std::string none(4, '\0');
  CHECK((to_binary(file) ==
         with_right_checksum("\x89TINY\r\n\x1a"
                             "\1"
                             "\4\0\0\0"
                             "\0"
                             "\1\0\0\0\2\0\0\0\3\0\0\0"s +
                             none +
                             "\1\0\0\0"
                             "\1\0\0\0a"
                             "\0\1"s +
                             none + none + std::string(4 * 4, '\0') + none + none + "CRC!")));
}

TEST_CASE("in version 1 the names of columns come last, and only if there are any") {
  using namespace std::string_literals;
  ModelFile file = {{.input = {2}}};
  std::string bytes = to_binary(file).erase(30, 4 * 4);  // without the columns and the recipe
  bytes[9] = 1;
  check_refused(
      [&] {
        from_binary(with_right_checksum(std::string(bytes).insert(bytes.size() - 4, 4, '\0')));
      },
      {"after its end"});
  file.model.columns = {"x", "y"};
  bytes.insert(bytes.size() - 4, "\2\0\0\0\1\0\0\0x\1\0\0\0y"s);
  CHECK(from_binary(with_right_checksum(bytes)) == file);
  CHECK(from_binary(to_binary(file)) == file);
  CHECK(from_json(to_json(file)) == file);
  check_refused([&] { from_binary(with_right_checksum(to_binary(file) + "more")); },
                {"after its end"});
  check_json_refused(R"({"input": 3, "columns": ["x"], "layers": []})", {"1 columns", "3 values"});
}

TEST_CASE("every truncation, addition and changed byte of a binary file is refused") {
  const std::string bytes = to_binary(sample());
  Random random;
  for (size_t i = 0; i < bytes.size(); ++i) {
    CAPTURE(i);
    CHECK(is_refused(from_binary, bytes.substr(0, i)));
    for (const int bits : {1, 128, 1 + random.below(255)}) {
      std::string changed = bytes;
      changed[i] = static_cast<char>(changed[i] ^ bits);
      CHECK(is_refused(from_binary, changed));
    }
  }
  CHECK(is_refused(from_binary, bytes + '\0'));
  check_refused([&] { from_binary(with_right_checksum(bytes + "more")); }, {"its end"});
}

TEST_CASE("behind a right checksum, damage is refused or gives a file that can be written again") {
  const std::string bytes = to_binary(sample());
  for (size_t i = 0; i < bytes.size() - 4; ++i) {
    for (const char byte : {'\0', '\x7f', '\xff'}) {
      std::string changed = bytes;
      changed[i] = byte;
      changed = with_right_checksum(changed);
      if (!is_refused(from_binary, changed)) {
        CHECK(to_binary(from_binary(changed)).size() == bytes.size());
      }
    }
  }
  std::string changed = bytes;
  changed.replace(26, 4, "\xff\xff\xff\x7f");  // the number of classes
  check_refused([&] { from_binary(with_right_checksum(changed)); },
                {"2147483647 reaches past its end"});
}

TEST_CASE("every truncation of a JSON file is refused") {
  const std::string text = to_json(sample());
  for (size_t size = 0; size + 1 < text.size(); ++size) {
    CHECK(is_refused(from_json, text.substr(0, size)));
  }
}

TEST_CASE("a newer version is refused as such") {
  std::string bytes = to_binary(sample());
  bytes[9] = 5;
  check_refused([&] { from_binary(bytes); }, {"version is 5", "update"});
  check_json_refused(R"({"version": 5, "whatever": {}})", {"version is 5", "update"});
}

TEST_CASE("NaN is neither written nor read") {
  ModelFile file = sample();
  file.model.layers[1].arrays["weight"] = {{1}, std::vector<float>{NAN}};
  check_refused([&] { to_binary(file); }, {"\"weight\" of layer relu", "NaN"});
  check_refused([&] { to_json(file); }, {"NaN"});

  std::string bytes = to_binary(sample());
  bytes.replace(bytes.size() - 8, 4, "\xff\xff\xff\x7f");  // the last array's value
  check_refused([&] { from_binary(with_right_checksum(bytes)); }, {"first/w", "NaN"});
}

TEST_CASE("JSON refuses to write what it could not read back") {
  ModelFile file = sample();
  file.model.classes[0] = "caf\xe9";
  check_refused([&] { to_json(file); }, {"UTF-8"});
  file = sample();
  file.model.layers[0].options["name"] = true;
  check_refused([&] { to_json(file); }, {"\"name\""});
}

TEST_CASE("a network file reads the same as editors save it") {
  const ModelFile expected = {
      {.input = {4},
       .options = {{"task", std::string("regress")}},
       .layers = {{.kind = "conv", .options = {{"kernel", std::vector{3, 5}}}}}}};
  CHECK(from_json(
            R"({"input":[4,1,1],"task":"regress","layers":[{"kind":"conv","kernel":[3,5]}]})") ==
        expected);
  CHECK(
      from_json(
          "\xef\xbb\xbf// mine\r\n{\"layers\": [{\"kernel\": [3.0, 5e0], \"kind\": \"conv\"}],\r\n"
          "\t\"task\": \"regress\", /* sensors */ \"input\": 4}\r\n") == expected);
}

TEST_CASE("a mistake in a network file is named") {
  check_json_refused("{\"input\": [4],\n \"layers\": [,]}", {"line 2", "column"});
  check_json_refused("[]", {"one object"});
  check_json_refused(R"({"input": [4]})", {"\"layers\" is missing"});
  check_json_refused(R"({"input": [28, 28], "layers": []})", {"[channels, height, width]"});
  check_json_refused(R"({"input": [0], "layers": []})", {"positive"});
  check_json_refused(R"({"input": [9999, 9999, 9999], "layers": []})", {"limit"});
  check_layer_refused(R"("relu")", {"layer 2", "objects"});
  check_layer_refused(R"({"units": 3})", {"layer 2", "\"kind\" is missing"});
  check_layer_refused(R"({"kind": "fc", "units": 3, "units": 4})", {"\"units\" is given twice"});
  check_layer_refused(R"({"kind": "fc", "units": null})", {"\"units\"", "null"});
  check_layer_refused(R"({"kind": "fc", "units": 18446744073709551615})", {"\"units\"", "2^63"});
  check_layer_refused(R"({"kind": "conv", "kernel": [3, 2.5]})", {"\"kernel\"", "2.5"});
  check_layer_refused(R"({"kind": "add", "input": ["a", "b"]})", {"did you mean \"inputs\""});
  const std::string array = R"({"kind": "fc", "arrays": {"w": {"dims": [2], )";
  check_layer_refused(array + R"("type": "int8", "values": [1, 128]}}})", {"-128 to 127", "128"});
  check_layer_refused(array + R"("type": "int8", "values": [1]}}})", {"1 values", "need 2"});
  check_layer_refused(array + R"("type": "float32", "values": [1, 1e39]}}})", {"float32"});
  check_layer_refused(array + R"("type": "float32", "values": [1, NaN]}}})", {"not valid JSON"});
}

TEST_CASE("the limits hold") {
  check_json_refused(std::string(100000, '['), {"nested deeper", "16"});
  std::string numbers = "[0";
  for (int i = 0; i < 1 << 23; ++i) numbers += ",0";
  check_json_refused(numbers + "]", {"8388608 numbers", ".tiny"});
  std::string layers;
  for (int i = 0; i < 4095; ++i) layers += R"({"kind": "relu"},)";
  check_layer_refused(layers + R"({"kind": "relu"})", {"4097 layers", "4096"});
}
