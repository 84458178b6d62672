#include <zip.h>

#include "../command/flags/values.h"
#include "../command/terminal/json.h"
#include "../files/disk.h"
#include "questions.h"

namespace tiny::lab {
namespace {

using namespace command;

constexpr uint64_t most_unpacked_bytes = 100'000'000;

using ZipArchive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

class Zip : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("ARCHIVE", path_, "The file to write")->required();
    app.add_option("FILE", members_, "The files to put into it")->required();
  }

  Status run(bool) override {
    ZipArchive archive(zip_open(path_.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
    if (!archive) detail::fail("{}: it cannot be written", path_);
    const auto refuse = [&] {
      detail::fail("{}: it cannot be written ({})", path_, zip_strerror(archive.get()));
    };
    for (const std::string& member : members_) {
      zip_source_t* source = zip_source_file(archive.get(), member.c_str(), 0, -1);
      if (!source || zip_file_add(archive.get(), member.c_str(), source, ZIP_FL_ENC_UTF_8) < 0) {
        zip_source_free(source);
        refuse();
      }
    }
    zip_t* const written = archive.release();  // zip_close frees it, unless it fails
    if (zip_close(written) < 0) {
      archive.reset(written);
      refuse();
    }
    print_json({{"file", path_}});
    return Status::done;
  }

 private:
  std::string path_;
  std::vector<std::string> members_;
};

// The names in an archive are not trusted, so they never become paths here.
class Unzip : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("ARCHIVE", path_, "A zip archive")->required();
    app.add_option("--out", out_, "Gets the bytes of all its files, one after another")->required();
  }

  Status run(bool) override {
    const ZipArchive archive(zip_open(path_.c_str(), ZIP_RDONLY, nullptr), zip_discard);
    if (!archive) detail::fail("{}: it is not a zip archive, or it is cut short", path_);
    std::string bytes;
    Json members = Json::array();
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
      const size_t start = bytes.size();
      append_member(archive.get(), i, bytes);
      const char* name = zip_get_name(archive.get(), i, 0);
      members.push_back({{"name", name ? name : ""}, {"start", start}, {"end", bytes.size()}});
    }
    detail::replace_file(out_, bytes);
    print_json(members);
    return Status::done;
  }

 private:
  void append_member(zip_t* archive, zip_int64_t index, std::string& bytes) const {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
        zip_fopen_index(archive, index, 0), zip_fclose);
    if (!member) detail::fail("{}: it cannot be unpacked ({})", path_, zip_strerror(archive));
    char piece[4096];
    while (const zip_int64_t count = zip_fread(member.get(), piece, sizeof piece)) {
      if (count < 0) detail::fail("{}: it is damaged ({})", path_, zip_file_strerror(member.get()));
      bytes.append(piece, count);
      if (bytes.size() > most_unpacked_bytes) {
        detail::fail("{}: unpacked, it is over the lab's limit of {} MB", path_,
                     most_unpacked_bytes / 1'000'000);
      }
    }
  }

  std::string path_, out_;
};

}  // namespace

std::unique_ptr<Command> make_zip() { return std::make_unique<Zip>(); }
std::unique_ptr<Command> make_unzip() { return std::make_unique<Unzip>(); }

}  // namespace tiny::lab
