// Picture files, and folders of them.
#include "../../../tiny/data/pictures/codec.h"
#include "files.h"

// As a user's program may. Linking would fail if the library's own copy of stb were visible.
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image.h>
#include <stb_image_write.h>

using namespace tiny;
using namespace test;

namespace {

Picture flat(Shape shape, uint8_t value) {
  return {shape, std::vector<uint8_t>(shape.size(), value)};
}

void put(const fs::path& file, const Picture& picture) {
  create_directories(file.parent_path());
  write_png(picture, file);
}

std::string bmp(const Folder& folder) {
  stbi_write_bmp((folder / "a.bmp").c_str(), 4, 2, 1, "abcdefgh");
  return read(folder / "a.bmp");
}

std::string png_chunk(const std::string& name, const std::string& contents) {
  const std::string both = name + contents;
  return big_endian(contents.size()) + both +
         big_endian(crc32(0, reinterpret_cast<const Bytef*>(both.data()), both.size()));
}

std::string wide_values(const std::vector<int>& values) {
  std::string bytes;
  for (const int value : values) bytes += big_endian(value).substr(2);
  return bytes;
}

// One row of 16-bit values. `extra` is chunks that go before them.
std::string wide_png(int channels, const std::vector<int>& values, const std::string& extra = "") {
  const std::string row = '\0' + wide_values(values);
  uLongf size = compressBound(row.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size,
           reinterpret_cast<const Bytef*>(row.data()), row.size());
  const char colour_types[] = {0, 4, 2, 6};
  const std::string ihdr = big_endian(values.size() / channels) + big_endian(1) +
                           std::string{16, colour_types[channels - 1], 0, 0, 0};
  return "\x89PNG\r\n\x1A\n" + png_chunk("IHDR", ihdr) + extra +
         png_chunk("IDAT", packed.substr(0, size)) + png_chunk("IEND", "");
}

std::string jpeg_segment(char marker, const std::string& contents) {
  return std::string{'\xFF', marker} + big_endian(contents.size() + 2).substr(2) + contents;
}

}  // namespace

TEST_CASE("every kind of picture file, held any way up, is the same picture") {
  std::vector<std::string> names = {"16-bit.png",      "palette.png", "interlaced.gif",
                                    "progressive.jpg", "cmyk.jpg",    "turned-6.png"};
  for (int orientation = 1; orientation <= 8; ++orientation)
    names.push_back(fmt::format("turned-{}.jpg", orientation));
  for (const std::string& name : names) {
    INFO(name);
    const Picture picture = read_picture(fixture(name));
    REQUIRE(to_string(picture.shape) == "1x16x24");
    for (int block = 0; block < 6; ++block) {
      CHECK(std::abs(picture.pixels[(block / 3 * 8 + 4) * 24 + block % 3 * 8 + 4] - 50 * block) <=
            2);
    }
  }
}

TEST_CASE("a PNG that we write has its colours in order, and reads back the same") {
  const Folder folder;
  const Picture picture{{3, 1, 2}, {'r', 'R', 'g', 'G', 'b', 'B'}};
  write_png(picture, folder / "a.png");
  CHECK(read_picture(folder / "a.png") == picture);
  int width = 0, height = 0;
  stbi_uc* bytes = stbi_load((folder / "a.png").c_str(), &width, &height, nullptr, 3);
  CHECK(std::string(bytes, bytes + 6) == "rgbRGB");
  stbi_image_free(bytes);
  check_refused([&] { write_png(picture, folder / "no/a.png"); },
                {"no/a.png", "cannot be written"});
  check_refused([&] { write_png({{2, 1, 1}, {1, 2}}, folder / "a.png"); }, {"1 or 3 channels"});
}

TEST_CASE("ink on a transparent canvas gets a background that it shows against") {
  const Folder folder;
  const auto shown = [&](std::vector<uint8_t> grey_and_alpha) {
    stbi_write_png((folder / "a.png").c_str(), 3, 1, 2, grey_and_alpha.data(), 0);
    return read_picture(folder / "a.png").pixels;
  };
  CHECK(shown({0, 0, 0, 255, 0, 51}) == std::vector<uint8_t>{255, 0, 204});
  CHECK(shown({255, 0, 255, 255, 0, 0}) == std::vector<uint8_t>{0, 255, 0});
  CHECK(shown({0, 0, 250, 255, 100, 255}) == std::vector<uint8_t>{255, 250, 100});  // a page
}

TEST_CASE("a BMP may be stored from the top down") {
  const Folder folder;
  const std::string bytes = bmp(folder).replace(22, 4, "\xFE\xFF\xFF\xFF");  // height -2
  CHECK(as_text(read_picture(write(folder / "a.bmp", bytes)).pixels) == "efghabcd");
}

TEST_CASE("white in a PGM or PPM is the value that its header gives") {
  using namespace std::string_literals;
  const Folder folder;
  for (const std::string& bytes : {"P5 3 1 255\n\0\x33\xFF"s, "P5\n# by hand\n3 1\n15\n\0\3\17"s,
                                   "P5 3 1 65535\n\0\0\x33\x20\xFF\xFF"s,
                                   "P5 3 1 1000\n\0\0\0\xC8\x03\xE8"s, "P2 3 1 5\r\n0 1 5\r\n"s}) {
    CHECK(read_picture(write(folder / "a.pgm", bytes)) == Picture{{1, 1, 3}, {0, 51, 255}});
  }
  for (const std::string& bytes : {"P6 1 1 5 \0\1\5"s, "P3 1 1 5 0 1 5\n"s}) {
    CHECK(read_picture(write(folder / "a.ppm", bytes)) == Picture{{3, 1, 1}, {0, 51, 255}});
  }
}

TEST_CASE("a 16-bit picture that uses 8 or 12 bits is read as such, with a note") {
  const Folder folder;
  const auto check = [&](const std::string& bytes, const std::vector<uint8_t>& expected,
                         const std::string& note = "") {
    const std::string path = write(folder / "wide", bytes);
    std::vector<Message> notes = {"earlier"}, expected_notes = notes;
    if (!note.empty()) expected_notes.push_back(path + ": its 16-bit values stay under " + note);
    CHECK(detail::data::read_picture(path, notes).pixels == expected);
    CHECK(notes == expected_notes);
    CHECK(read_picture(path).pixels == expected);
  };
  const std::string as_8 = "256, so they are read as 8-bit ones",
                    as_12 = "4096, so they are read as 12-bit ones";
  const auto check_formats = [&](const std::vector<int>& values,
                                 const std::vector<uint8_t>& expected, const std::string& note) {
    check(wide_png(1, values), expected, note);
    check(wide_png(3, values), expected, note);
    check("P5 3 1 65535\n" + wide_values(values), expected, note);
    check("P6 1 1 65535\n" + wide_values(values), expected, note);
    check(fmt::format("P2 3 1 65535 {} {} {}\n", values[0], values[1], values[2]), expected, note);
  };
  check_formats({0, 51, 255}, {0, 51, 255}, as_8);
  check_formats({0, 48, 256}, {0, 3, 16}, as_12);
  check_formats({4095, 2048, 16}, {255, 128, 1}, as_12);
  check_formats({0, 257, 4096}, {0, 1, 16}, "");
  check(wide_png(1, {0, 0}), {0, 0});  // black at any depth
  check(wide_png(1, {255, 0xFF00, 0xFFFF}), {0, 255, 255});
  check("P5 3 1 65535\n" + wide_values({255, 0xFF00, 0xFFFF}), {1, 254, 255});
  check("P5 2 1 4095\n" + wide_values({0, 255}), {0, 16});  // the header is believed

  // Alpha has no say, and keeps its 16 bits: 4095 is nearly clear. The backdrop is black.
  check(wide_png(2, {4095, 65535, 4095, 4095}), {255, 15}, as_12);
  check(wide_png(4, {255, 255, 255, 65535, 255, 255, 255, 255}), {255, 0}, as_8);
  check(wide_png(1, {4095, 800}, png_chunk("tRNS", wide_values({800}))), {255, 0}, as_12);
}

TEST_CASE("a PNG is refused if a chunk that it is drawn from fails its checksum") {
  const Folder folder;
  const auto damaged = [&](std::string bytes, const char* name, size_t offset = 4) {
    bytes.at(bytes.find(name) + offset) ^= 1;
    return write(folder / "a.png", bytes);
  };
  const std::string palette = read(fixture("palette.png"));
  const std::string png =
      wide_png(1, {0, 65535}, png_chunk("tEXt", "a note") + png_chunk("tRNS", wide_values({7})));
  const auto refused = [](const fs::path& file, std::string_view name) {
    check_refused([&] { read_picture(file); }, {"a.png", "checksum", name});
  };
  refused(damaged(palette, "IHDR", 7), "IHDR");
  refused(damaged(palette, "PLTE"), "PLTE");
  refused(damaged(png, "tRNS"), "tRNS");
  refused(damaged(read(fixture("turned-6.png")), "eXIf"), "eXIf");
  for (size_t offset = 4; palette.find("IDAT") + offset < palette.size() - 12; ++offset) {
    refused(damaged(palette, "IDAT", offset), "IDAT");
  }

  const Picture whole{{1, 1, 2}, {0, 255}};
  CHECK(read_picture(damaged(png, "tEXt")) == whole);
  CHECK(read_picture(write(folder / "a.png", png + std::string(20, '\0'))) == whole);
}

TEST_CASE("a JPEG is turned upright whatever comes before its EXIF") {
  using namespace std::string_literals;
  const Folder folder;
  const std::string jpeg = read(fixture("turned-6.jpg"));
  const Picture upright = read_picture(fixture("turned-6.jpg"));
  const std::string comment = jpeg_segment('\xFE', "a comment"),
                    xmp = jpeg_segment('\xE1', "http://ns.adobe.com/xap/1.0/\0<x/>"s),
                    icc = jpeg_segment('\xE2', "ICC_PROFILE\0"s + std::string(65000, '\xFF')),
                    table = jpeg_segment('\xDB', '\3' + std::string(64, '\1')),
                    thumbnail = jpeg_segment('\xED', read(fixture("turned-3.jpg")));
  const std::string several = xmp + icc + icc + comment;
  for (const std::string& before :
       {comment, jpeg_segment('\xFE', ""), table, thumbnail, several, comment + "\0\0\xFF\xFF"s}) {
    CHECK(read_picture(write(folder / "a.jpg", std::string(jpeg).insert(2, before))) == upright);
  }
}

TEST_CASE("other formats are refused with the names of those that are read") {
  const Folder folder;
  const auto refused = [&](const fs::path& file, std::string_view cause) {
    check_refused([&] { read_picture(file); }, {file.native(), cause, "PNG, JPEG, BMP"});
  };
  refused(fixture("lossless.webp"), "WebP");
  refused(write(folder / "a.jpg", big_endian(24) + "ftypheic"), "HEIC");
  refused(write(folder / "a.png", ""), "empty");
  refused(write(folder / "a.pgm", "P5 1 1 15 a"), "damaged");
  refused(write(folder / "a.pgm", "P5 1 1 0 a"), "damaged");
  check_refused([&] { read_picture(folder / "b.png"); }, {"b.png", "No such file"});
  check_refused([&] { read_picture(folder.path()); }, {"folder"});
  check_refused([&] { read_picture(write(folder / "a.pgm", "P5 20000 20000 255 ")); },
                {"over the limit"});
}

TEST_CASE("a picture that is cut short anywhere is refused") {
  const Folder folder;
  const std::string gif = read(fixture("interlaced.gif"));
  for (const std::string& bytes :
       {read(fixture("palette.png")), read(fixture("turned-1.jpg")), bmp(folder),
        gif.substr(0, gif.size() - 1), "P5 16 16 255\n" + pixels(4),
        "P6 2 1 65535\n" + pixels(1).substr(0, 12), std::string("P2 2 1 99 12 34\n")}) {
    CHECK_NOTHROW(read_picture(write(folder / "cut", bytes)));
    for (size_t size = 0; size < bytes.size(); ++size) {
      INFO(bytes.substr(1, 1), " cut to ", size);
      check_refused([&] { read_picture(write(folder / "cut", bytes.substr(0, size))); },
                    {"cut", "PNG, JPEG"});
    }
  }
}

TEST_CASE("resizing keeps the tones, and converts between grey and colour") {
  const Picture red{{3, 1, 1}, {255, 0, 0}}, grey{{1, 2, 2}, {1, 2, 3, 4}};
  CHECK(prepare(flat({1, 300, 77}, 200), {3, 5, 9}, Preparation::resize) == flat({3, 5, 9}, 200));
  for (int side = 1; side < 60; ++side) {
    CHECK(prepare(flat({1, side, 7}, 9), {1, 20, side}, Preparation::resize) ==
          flat({1, 20, side}, 9));
  }
  CHECK(prepare(red, {1, 2, 2}, Preparation::resize) == flat({1, 2, 2}, 76));
  CHECK(prepare(grey, grey.shape, Preparation::resize) == grey);
  CHECK(prepare(red, {64}, Preparation::resize) == flat({64}, 76));
  CHECK(to_tensor(grey, 2) == Tensor({1, 1, 2, 2}, {0.5, 1, 1.5, 2}));
  CHECK(to_picture(to_tensor(grey)) == grey);
  check_refused([&] { prepare(grey, {4}, Preparation::resize); }, {"4x1x1", "not pictures"});
}

TEST_CASE("a model's input is drawn as the picture that it came from, whatever pixels it takes") {
  const Folder folder;
  const Picture picture{{3, 1, 2}, {0, 255, 10, 200, 128, 77}};
  write_png(picture, folder / "a.png");
  for (const char* pixels : {"", "-1..1", "imagenet"}) {
    ModelInfo model;
    model.pixels = pixels;
    CHECK(to_picture(load_picture(folder / "a.png", picture.shape, model), 0, model) == picture);
  }
}

TEST_CASE("a folder of pictures has one subfolder a class") {
  const Folder folder;
  put(folder / "cat/a.png", flat({1, 6, 9}, 10));
  put(folder / "cat/older/b.PNG", flat({1, 60, 30}, 11));
  put(folder / "train/a.png", flat({1, 6, 9}, 20));  // the vehicle
  for (const char* stray : {".DS_Store", "cat/Thumbs.db", "cat/._a.png", "cat/notes.txt",
                            "list.csv", ".git/a.png", "__MACOSX/a.png"}) {
    write(folder / stray, "stray");
  }
  const Data data = load_whole(folder.path());
  CHECK(data.classes == std::vector<std::string>{"cat", "train"});
  CHECK(to_string(data.test.shape()) == "1x6x9");
  CHECK(as_text(data.test.labels()) == std::string{0, 0, 1});
  CHECK(data.test.pixels()[54] == 11);
  CHECK(has_note(data, "left out 1 file"));
  CHECK(has_note(load_data(folder.path()), "too few different samples"));

  put(folder / "train/b.png", {{3, 1, 1}, {1, 2, 3}});
  const Dataset colour = load_whole(folder.path()).test;
  CHECK(to_string(colour.shape()) == "3x6x9");
  CHECK(colour.pixels()[5 * 54] == 11);
  CHECK(colour.pixels().back() == 3);

  write(folder / "cat/broken.jpg", "\xFF\xD8");
  check_refused([&] { load_data(folder.path()); }, {"cat/broken.jpg"});
}

TEST_CASE("train/ and test/ share their classes and their shape, and so does a model") {
  const Folder folder;
  for (const char* name : {"2", "9", "10"})
    put(folder / "train" / name / "a.png", flat({1, 400, 200}, 1));
  put(folder / "test/10/a.png", flat({1, 5, 5}, 1));
  const Data data = load_data(folder.path());
  CHECK(data.classes == std::vector<std::string>{"2", "9", "10"});
  CHECK(to_string(data.test.shape()) == "1x64x32");
  CHECK(data.test.labels()[0] == 2);

  const Data named =
      load_data(folder.path(),
                {.test_only = true, .input = Shape{3, 4, 4}, .model = {.classes = data.classes}});
  CHECK(to_string(named.test.shape()) == "3x4x4");
  CHECK(named.test.labels()[0] == 2);
  CHECK(load_whole(folder.path()).test.labels()[0] == 10);  // for a model without class names
  CHECK(load_data(folder.path(), {.outputs = 11}).test.labels()[0] == 10);
  CHECK(load_data(folder.path(), {.outputs = 3}).test.labels()[0] == 2);

  put(folder / "test/dog/a.png", flat({1, 5, 5}, 1));
  check_refused([&] { load_data(folder.path()); }, {"test", "2, 9, 10", "dog"});
}

TEST_CASE("a folder that many threads read keeps each picture with its file") {
  const Folder folder;
  for (int i = 0; i < 150; ++i) {
    Picture picture = flat({i == 140 ? 3 : 1, 4, 4}, static_cast<uint8_t>(i));
    picture.pixels.back() = 255;  // so the picture with three channels is not grey
    put(folder / "all" / "class" / fmt::format("{:03}.png", i), picture);
  }
  const Data data = load_whole(folder / "all");
  REQUIRE(data.test.shape() == Shape{3, 4, 4});
  std::vector<uint8_t> firsts, expected;
  for (int plane = 0; plane < 3 * 150; ++plane) {
    firsts.push_back(data.test.pixels()[plane * 16]);
    expected.push_back(static_cast<uint8_t>(plane / 3));
  }
  CHECK((firsts == expected));
  for (const char* name : {"063.png", "064.png"}) write(folder / "all" / "class" / name, "broken");
  check_refused([&] { load_whole(folder / "all"); }, {"063.png"});
}
