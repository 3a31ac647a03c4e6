#pragma once

#include <cstddef>
#include <expected>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"

namespace gpumeter {

constexpr std::size_t kibibyte = 1024;
constexpr std::size_t mebibyte = 1024 * kibibyte;

struct FileError {
  int code;  ///< errno; EFBIG for a file over the limit
  std::string message;
};

/// The whole of a file of at most `limit` bytes. It never waits for a writer, should the path be a pipe.
std::expected<std::string, FileError> read_file(const std::string& path, std::size_t limit = mebibyte);

/// For files that come from a process or a driver that may be stuck. They are read on another thread, which is left
/// behind if one takes a second.
std::vector<std::optional<std::string>> read_files_that_may_hang(std::span<const std::string> paths, std::size_t limit);

/// Empty if it is no link.
std::string link_target(const std::string& path);

/// Replaces `path` in one step, so that no reader sees half of it.
Result<> write_file(const std::string& path, std::string_view content);

struct DirectoryEntry {
  std::string name;
  bool is_directory;
};

std::expected<std::vector<DirectoryEntry>, FileError> list_directory(const std::string& path);

/// Empty if it cannot be read.
std::vector<DirectoryEntry> entries_of(const std::string& path);

/// `path` below `root`, whether or not `path` is absolute.
std::string under(std::string_view root, std::string_view path);

/// A new private folder that is removed, with its contents, when this object ends.
class ScratchDirectory {
 public:
  ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  /// Empty if no folder could be made.
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace gpumeter
