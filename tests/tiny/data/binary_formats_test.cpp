// IDX, CIFAR-10 and NumPy.
#include "../../../tiny/training/check.h"
#include "files.h"

using namespace tiny;
using namespace test;

namespace {

const std::string images = idx({6, 8, 8}, pixels(6)), answers = idx({6}, labels(6));

// `pattern` is a path with {0} for the split, {1} for the kind and {2} for the rank.
void write_idx(const Folder& folder, const char* pattern, bool packed = false) {
  for (const auto& [split, count] : {std::pair{"train", 6U}, {"t10k", 4U}}) {
    const auto put = [&, name = split](const char* kind, int rank, const std::string& bytes) {
      write(folder / fmt::format(fmt::runtime(pattern), name, kind, rank),
            packed ? gzip(bytes) : bytes);
    };
    put("images", 3, idx({count, 8, 8}, pixels(count)));
    put("labels", 1, idx({count}, labels(count)));
  }
}

std::string cifar(int records) {
  std::string bytes;
  for (int i = 0; i < records; ++i) {
    bytes += static_cast<char>(i);
    for (const char plane : {'r', 'g', 'b'}) bytes.append(1024, plane);
  }
  return bytes;
}

}  // namespace

TEST_CASE("IDX is the same data under all its names") {
  const Folder folder;
  SUBCASE("plain") { write_idx(folder, "{0}-{1}-idx{2}-ubyte"); }
  SUBCASE("with a dot") { write_idx(folder, "{0}-{1}.idx{2}-ubyte"); }
  SUBCASE("packed") { write_idx(folder, "{0}-{1}-idx{2}-ubyte.gz", true); }
  SUBCASE("unpacked but named .gz") { write_idx(folder, "{0}-{1}-idx{2}-ubyte.gz"); }
  SUBCASE("packed but not named so") { write_idx(folder, "{0}-{1}-idx{2}-ubyte", true); }
  SUBCASE("with a prefix") { write_idx(folder, "emnist-digits-{0}-{1}-idx{2}-ubyte"); }
  SUBCASE("Kaggle") { write_idx(folder, "{0}-{1}-idx{2}-ubyte/{0}-{1}.idx{2}-ubyte"); }
  SUBCASE("Kaggle, both ways") {
    write_idx(folder, "{0}-{1}-idx{2}-ubyte/{0}-{1}-idx{2}-ubyte");
    write_idx(folder, "{0}-{1}.idx{2}-ubyte");
  }
  SUBCASE("torchvision") {
    write_idx(folder, "MNIST/raw/{0}-{1}-idx{2}-ubyte");
    write_idx(folder, "MNIST/raw/{0}-{1}-idx{2}-ubyte.gz", true);
  }
  const Data data = load_data(folder.path());
  check_samples(data.train, 6);
  check_samples(data.test, 4);
  CHECK(data.notes.empty());
}

TEST_CASE("scoring needs only the test split, and one file is that split") {
  const Folder folder;
  write_idx(folder, "{0}-{1}-idx{2}-ubyte");
  check_samples(load_whole(folder / "train-images-idx3-ubyte").test, 6);
  check_samples(load_whole(folder / "train-labels-idx1-ubyte").test, 6);
  write(folder / "train-images-idx3-ubyte", "broken");
  check_samples(load_whole(folder.path()).test, 4);
  remove(folder / "train-images-idx3-ubyte");
  remove(folder / "train-labels-idx1-ubyte");
  check_samples(load_whole(folder.path()).test, 4);
  check_refused([&] { load_data(folder.path()); }, {"only a test split"});
}

TEST_CASE("bad IDX is refused with the file, what was expected and what was found") {
  const Folder folder;
  const auto refused = [&](const std::string& image_bytes, const std::string& label_bytes,
                           std::initializer_list<std::string_view> parts) {
    write(folder / "train-images-idx3-ubyte.gz", image_bytes);
    write(folder / "train-labels-idx1-ubyte.gz", label_bytes);
    check_refused([&] { load_data(folder.path()); }, parts);
  };
  std::string damaged = gzip(images);
  damaged[damaged.size() - 6] ^= 1;  // in the checksum
  refused("<!DOCTYPE html><html>", answers, {"train-images", "expected an IDX", "web page"});
  refused("", answers, {"train-images", "empty"});
  refused(answers, images, {"train-images", "expected pictures", "swapped"});
  refused(images.substr(0, 216), answers, {"train-images", "expected 384", "found 200"});
  refused(images.substr(0, 10), answers, {"train-images", "cut short"});
  refused(gzip(images).substr(0, 100), answers, {"train-images", "cut short"});
  refused(damaged, answers, {"train-images", "damaged"});
  refused(images + "x", answers, {"train-images", "found more"});
  refused(idx({0, 8, 8}, ""), idx({0}, ""), {"train-images", "no records"});
  refused(images, idx({5}, labels(5)), {"train-labels", "expected 6", "found 5"});
  refused(images, images, {"train-labels", "one label a sample"});
  refused(idx({~0U, ~0U, ~0U}, ""), answers, {"train-images", "over the limit"});
  refused(idx({2'000'000, 28, 28}, ""), answers, {"train-images", "cut short"});

  write(folder / "train-images-idx3-ubyte.gz", images);
  remove(folder / "train-labels-idx1-ubyte.gz");
  check_refused([&] { load_data(folder.path()); }, {"train-images", "file of labels"});
  CHECK(load_data(folder.path(), {.model = {.task = Task::reconstruct}}).train.size() == 6);
}

TEST_CASE("label 28 is refused for a model of 10 classes, and does not make one of 29") {
  const Folder folder;
  write_idx(folder, "{0}-{1}-idx{2}-ubyte");
  write(folder / "t10k-labels-idx1-ubyte", idx({4}, "\1\2\34\1"));
  const Data data = load_data(folder.path());
  check_refused(
      [&] {
        detail::check_data(data, {1, 8, 8}, {10});
      },
      {"t10k-labels", "0 to 9", "28"});
  check_refused([&] { count_classes(data); }, {"t10k-labels", "0 to 2", "28"});
}

TEST_CASE("the bundled sample is 4,000 and 1,000 digits, mixed, in MNIST's form") {
  const Data data = load_data(bundled_sample());
  CHECK(to_string(data.train.shape()) == "1x28x28");
  for (int digit = 0; digit < 10; ++digit) {
    CHECK(std::count(data.train.labels().begin(), data.train.labels().end(), digit) == 400);
    CHECK(std::count(data.test.labels().begin(), data.test.labels().end(), digit) == 100);
  }
  CHECK(count_classes({data.train.first(100), {}}) == 10);
  CHECK(detect_preparation(data.train) == Preparation::digits);
}

TEST_CASE("all of MNIST loads, and goes in unchanged" * doctest::skip(outside_data().empty())) {
  const Data data = load_data(outside_data() / "mnist");
  CHECK(data.train.size() == 60'000);
  CHECK(as_text(data.test.labels().first(3)) == "\7\2\1");
  int changed = 0;
  for (const Batch& batch : data.test.batches(1)) {
    const Picture digit = to_picture(batch.images);
    changed += prepare(digit, digit.shape, Preparation::digits) != digit;
  }
  CHECK(changed == 0);
}

TEST_CASE("CIFAR-10's batches are joined, with red first") {
  const Folder folder;
  const fs::path inner = folder / "cifar-10-batches-bin";
  write(inner / "data_batch_1.bin", cifar(2));
  write(inner / "data_batch_2.bin", cifar(3));
  write(inner / "test_batch.bin", cifar(1));
  write(inner / "batches.meta.txt", "j\ni\nh\ng\nf\ne\nd\nc\nb\na\n\n");
  const Data data = load_data(folder.path());
  CHECK(to_string(data.train.shape()) == "3x32x32");
  CHECK(as_text(data.train.labels()) == std::string{0, 1, 0, 1, 2});
  CHECK(as_text(data.test.pixels().subspan(1023, 2)) == "rg");
  CHECK(data.classes.at(0) == "j");
  CHECK(load_whole(inner / "data_batch_2.bin").test.size() == 3);

  const auto load = [&] { load_data(inner); };
  write(inner / "test_batch.bin", cifar(2).substr(0, 4000));
  check_refused(load, {"test_batch.bin", "cut short", "3073"});
  write(inner / "test_batch.bin", cifar(11));
  check_refused(load, {"test_batch.bin", "found 10 in record 11"});
  write(inner / "test_batch.bin", "");
  check_refused(load, {"test_batch.bin", "empty"});
}

TEST_CASE("NumPy archives are the same data in any type and order") {
  const Data keras = load_data(fixture("keras.npz"));
  check_samples(keras.train, 4);
  CHECK(as_text(keras.test.labels()) == "\1\2");
  CHECK(load_whole(fixture("keras.npz")).test.size() == 2);
  check_samples(load_whole(fixture("unnamed.npz")).test, 6);
  check_samples(load_whole(fixture("fortran.npz")).test, 6);

  const Dataset colour = load_whole(fixture("colour.npz")).test;
  CHECK(to_string(colour.shape()) == "3x8x8");
  CHECK((as_text(colour.pixels()) == pixels(6)));

  const Dataset scaled = load_whole(fixture("half.npz")).test;
  CHECK(scaled.inputs()(0, 0, 1, 1) == 63.0F / 256);

  const Dataset real =
      load_data(fixture("regress.npz"), {.test_only = true, .model = {Task::regress}}).test;
  CHECK(real.inputs() == Tensor({2, 2}, {1, -2.5, 3, 4}));
  CHECK(real.targets() == Tensor({2, 2}, {0.5, 7, -1, 8}));
}

TEST_CASE("a bare array can be predicted") {
  const Folder folder;
  const auto file = write(folder / "x.npy", npy("<i2", "1L, 2L", "\xFE\xFF\1\1"));
  CHECK(load_samples(file, {2}).inputs() == Tensor({1, 2}, {-2, 257}));
  check_refused([&] { load_samples(file, {3}); }, {"x.npy", "3x1x1", "2x1x1"});
  check_refused([&] { load_whole(file); }, {"x.npy", "expected labels"});
}

TEST_CASE("bad NumPy files are refused") {
  const Folder folder;
  check_refused([] { load_data(fixture("objects.npz")); }, {"objects.npz", "|O", "astype"});
  check_refused([] { load_data(fixture("strange.npz")); }, {"strange.npz", "x_train", "weights"});
  check_refused([] { load_data(fixture("regress.npz")); }, {"regress.npz", "\"regress\""});

  std::string bytes = read(fixture("keras.npz"));
  check_refused([&] { load_data(write(folder / "a.npz", bytes.substr(0, 700))); },
                {"a.npz", "cut short"});
  bytes[bytes.find(pixels(1))] ^= 1;
  check_refused([&] { load_data(write(folder / "a.npz", bytes)); },
                {"a.npz", "x_train", "damaged"});

  const auto refused = [&](const std::string& array, std::string_view cause) {
    check_refused([&] { load_samples(write(folder / "a.npy", array), {1}); }, {"a.npy", cause});
  };
  refused(npy("|u1", "99999999999, 99999999999", ""), "over the limit");
  refused(npy("|u1", "-1,", ""), "no records");
  refused(npy("|u1", "", ""), "dimensions");
  refused(npy(">f4", "1,", big_endian(0x7FC00000)), "nan");
}
