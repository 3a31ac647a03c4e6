#include "base/files.hpp"

#include <fcntl.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <thread>

#include "base/fd.hpp"

namespace gpumeter {

namespace fs = std::filesystem;

namespace {

std::unexpected<FileError> file_error(const std::string& path, int code) {
  return std::unexpected(FileError{code, fmt::format("{}: {}", path, errno_text(code))});
}

}  // namespace

std::expected<std::string, FileError> read_file(const std::string& path, std::size_t limit) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return file_error(path, errno);
  std::string content;
  std::array<char, 8 * kibibyte> chunk;  // NOLINT(*-member-init): read() fills it
  while (true) {
    const auto count = read(file.get(), chunk.data(), chunk.size());
    if (count == 0) return content;
    if (count < 0) return file_error(path, errno);
    content.append(chunk.data(), static_cast<std::size_t>(count));
    if (content.size() > limit) {
      return std::unexpected(FileError{EFBIG, fmt::format("{}: over the limit of {} KiB", path, limit / kibibyte)});
    }
  }
}

std::vector<std::optional<std::string>> read_files_that_may_hang(std::span<const std::string> paths,
                                                                 std::size_t limit) {
  using Text = std::optional<std::string>;
  constexpr int most_stuck = 8;
  static std::atomic<int> reading = 0;
  struct Queue {
    std::vector<std::packaged_task<Text()>> reads;
    std::atomic<std::size_t> next = 0;
  };
  const auto queue = std::make_shared<Queue>();
  std::vector<std::future<Text>> answers;
  for (const std::string& path : paths) {
    auto& read = queue->reads.emplace_back([path, limit] {
      ++reading;
      auto text = read_file(path, limit);
      --reading;
      return text ? Text(std::move(*text)) : std::nullopt;
    });
    answers.push_back(read.get_future());
  }
  const auto work = [queue] {
    for (std::size_t i = queue->next++; i < queue->reads.size(); i = queue->next++) queue->reads[i]();
  };
  std::vector<Text> texts(paths.size());
  bool has_worker = false;
  for (std::size_t i = 0; i < paths.size() && (has_worker || reading < most_stuck); ++i) {
    if (!has_worker) std::thread(work).detach();
    has_worker = answers[i].wait_for(std::chrono::seconds(1)) == std::future_status::ready;
    if (has_worker) texts[i] = answers[i].get();
  }
  return texts;
}

std::string link_target(const std::string& path) {
  std::error_code unreadable;
  return fs::read_symlink(path, unreadable);
}

Result<> write_file(const std::string& path, std::string_view content) {
  const std::string draft = fmt::format("{}.{}.tmp", path, getpid());
  const Fd file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!file) return failure("cannot write {}: {}", path, errno_text());
  while (!content.empty()) {
    const auto count = write(file.get(), content.data(), content.size());
    if (count < 0) break;
    content.remove_prefix(static_cast<std::size_t>(count));
  }
  if (content.empty() && rename(draft.c_str(), path.c_str()) == 0) return {};
  const int code = errno;
  unlink(draft.c_str());
  return failure("cannot write {}: {}", path, errno_text(code));
}

std::vector<DirectoryEntry> entries_of(const std::string& path) {
  return list_directory(path).value_or(std::vector<DirectoryEntry>{});
}

std::expected<std::vector<DirectoryEntry>, FileError> list_directory(const std::string& path) {
  std::vector<DirectoryEntry> entries;
  std::error_code error;
  for (fs::directory_iterator it(path, error); !error && it != fs::directory_iterator(); it.increment(error)) {
    std::error_code vanished;
    entries.push_back({it->path().filename(), !it->is_symlink(vanished) && it->is_directory(vanished)});
  }
  if (error) return file_error(path, error.value());
  return entries;
}

std::string under(std::string_view root, std::string_view path) {
  while (root.ends_with('/')) root.remove_suffix(1);
  while (path.starts_with('/')) path.remove_prefix(1);
  return std::string(root).append("/").append(path);
}

ScratchDirectory::ScratchDirectory() {
  std::error_code error;
  std::string pattern = fs::temp_directory_path(error) / "gpumeter-XXXXXX";
  if (!error && mkdtemp(pattern.data()) != nullptr) path_ = pattern;
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  if (!path_.empty()) fs::remove_all(path_, ignored);
}

}  // namespace gpumeter
