// Protobuf's wire format, in the forms that our own writer does not make. The bytes are written
// here without the library, from the field numbers of onnx.proto.
#include "support.h"

namespace wire_test {

using namespace tiny::detail::exchange;
using test::check_refused;
using test::field;
using test::model_of;

std::string varint(int64_t number) {
  std::string bytes;
  auto rest = static_cast<uint64_t>(number);
  for (; rest > 127; rest >>= 7) bytes += static_cast<char>(rest | 128);
  return bytes + static_cast<char>(rest);
}

template <class Real>
std::string fixed(Real number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string whole_field(int number, int64_t value) { return varint(number << 3) + varint(value); }
std::string float_field(int number, float value) { return varint(number << 3 | 5) + fixed(value); }
std::string double_field(int number, double value) {
  return varint(number << 3 | 1) + fixed(value);
}

Constant tensor_of(Type type, const std::string& fields) {
  const std::string tensor = field(8, "w") + whole_field(2, static_cast<int>(type)) + fields;
  return parse(model_of(field(5, tensor)), {}).constants.at("w");
}

TEST_CASE("wire format: a list of numbers may be packed, unpacked or both") {
  const std::string three = whole_field(1, 3);
  const std::vector<double> wanted = {1, -2, 100};
  CHECK(tensor_of(Type::float32, three + field(4, fixed(1.0F) + fixed(-2.0F)) + float_field(4, 100))
            .values == wanted);
  CHECK(
      tensor_of(Type::float64, double_field(10, 1) + three + field(10, fixed(-2.0) + fixed(100.0)))
          .values == wanted);
  for (const auto& [type, number] :
       {std::pair(Type::int8, 5), {Type::int32, 5}, {Type::int64, 7}}) {
    const std::string values = field(number, varint(1) + varint(-2)) + whole_field(number, 100);
    const std::string start = three + field(number, "");
    CHECK(tensor_of(type, start + values).values == wanted);
  }
  CHECK(tensor_of(Type::uint8, field(1, varint(1) + varint(2)) + three + field(9, "abcdef")).dims ==
        Ints{1, 2, 3});
  check_refused([&] { tensor_of(Type::float32, three + float_field(4, 1)); },
                {"\"w\"", "1 values", "needs 3"});
}

TEST_CASE("wire format: unknown fields, and fields of the wrong wire type, are skipped") {
  const auto all_types = [](int number) {
    return whole_field(number, -1) + float_field(number, 1) + double_field(number, 1);
  };
  const std::string attribute = field(1, "axis") + whole_field(20, 2) + whole_field(3, -1) +
                                field(3, "\x05") + float_field(3, 1) + all_types(1) + all_types(5);
  const std::string node = field(4, "Relu") + field(5, attribute) + all_types(4) + all_types(5);
  const Graph graph = parse(all_types(1000) + field(1000, "\xff") + model_of(field(1, node)) +
                                all_types(7) + all_types(8),
                            {});
  REQUIRE(graph.nodes.size() == 1);
  CHECK(graph.nodes[0].op == "Relu");
  CHECK(graph.nodes[0].attributes == Attributes{{"axis", -1}});
  CHECK(graph.opset == 13);
}

TEST_CASE("wire format: a message that comes twice is merged, and a text is replaced") {
  const Graph graph = parse(model_of(field(1, field(4, "Relu"))) +
                                field(7, field(1, field(4, "Relu") + field(4, "Tanh"))),
                            {});
  REQUIRE(graph.nodes.size() == 2);
  CHECK(graph.nodes[1].op == "Tanh");
}

TEST_CASE("wire format: damage is found at any depth") {
  const std::string name_tag = varint(8 << 3 | 2);
  const std::vector<std::string> damaged = {
      name_tag,                                    // no length
      name_tag + varint(2) + "a",                  // too few bytes
      name_tag + varint(1LL << 31) + "a",          // a negative length in 32 bits
      name_tag + varint((1LL << 32) + 1) + "a",    // a length of 1 in 32 bits
      float_field(4, 1).substr(0, 4),              // a float that is cut off
      field(4, "abcde"),                           // the same in a packed list
      field(7, "\x01\x80"),                        // a varint that is cut off
      field(7, std::string(10, '\x80') + "\x01"),  // a varint that is too long
      varint(8 << 3 | 7),                          // no such wire type
      whole_field(0, 1)};                          // no such field number
  for (const std::string& bytes : damaged) {
    check_refused([&] { tensor_of(Type::float32, bytes); }, {"damaged or cut short"});
  }
}

TEST_CASE("wire format: subgraphs may be nested deeply, as they are not read") {
  std::string graph;
  for (int depth = 0; depth < 1000; ++depth) graph = field(1, field(5, field(6, graph)));
  CHECK(parse(model_of(graph), {}).nodes.size() == 1);
}

TEST_CASE("wire format: a graph is written with the bytes that protobuf gives") {
  const Graph graph{.metadata = {{"empty", ""}},
                    .inputs = {{"x", Type::float32, {free_size, 0}}},
                    .constants = {{"w", {Type::int8, {1, 2}, {-1, 65}}}},
                    .nodes = {Node{"Op", {"", "x"}, {"y"}, {{"a", 0}, {"b", Ints{0, -1}}}, "n"}}};
  const std::string node =
      field(1, "") + field(1, "x") + field(2, "y") + field(3, "n") + field(4, "Op") +
      field(5, field(1, "a") + whole_field(3, 0) + whole_field(20, 2)) +
      field(5, field(1, "b") + whole_field(8, 0) + whole_field(8, -1) + whole_field(20, 7));
  const std::string tensor = whole_field(1, 1) + whole_field(1, 2) + whole_field(2, 3) +
                             field(8, "w") + field(9, "\xff\x41");
  const std::string shape = field(1, field(2, "N")) + field(1, whole_field(1, 0));
  const std::string input = field(1, "x") + field(2, field(1, whole_field(1, 1) + field(2, shape)));
  CHECK(serialize(graph) ==
        whole_field(1, 7) + field(2, "tiny") +
            field(7, field(1, node) + field(2, "model") + field(5, tensor) + field(11, input)) +
            field(8, whole_field(2, 13)) + field(14, field(1, "empty") + field(2, "")));
}

TEST_CASE("a function cannot multiply a large attribute beyond the limit of memory") {
  std::string node = field(4, "Relu");
  for (int i = 0; i < 300; ++i) node += field(5, field(21, "large"));
  const std::string usual = field(1, "large") + field(4, std::string(1 << 20, 'a'));
  const std::string function = field(25, field(1, "f") + field(7, node) + field(11, usual));
  check_refused([&] { parse(model_of(field(1, field(4, "f"))) + function, {}); },
                {"its functions, written out"});
}

}  // namespace wire_test
