#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace gpumeter::net {

/// Names and their bcrypt hashes.
using Users = std::map<std::string, std::string>;

/// Runs a task on the server's thread. Any thread may call it.
using Post = std::function<void(std::function<void()>)>;

enum class Verdict : std::uint8_t { allowed, refused, busy };

/// Checks Authorization headers. It is used from the server's thread, and runs bcrypt on another, one hash at a time.
class BasicAuth {
 public:
  using Done = std::function<void(Verdict)>;

  explicit BasicAuth(Post post);
  BasicAuth(const BasicAuth&) = delete;
  BasicAuth& operator=(const BasicAuth&) = delete;
  ~BasicAuth();

  /// With none, everyone is allowed.
  void set_users(Users users);

  /// Calls `done` at once, unless it takes bcrypt to tell.
  void check(std::string_view authorization, Done done);

 private:
  using Digest = std::array<unsigned char, 32>;
  struct Attempt {
    std::string user;
    std::string password;
    Done done;
  };
  struct WayBack;

  const std::string& hash_for(const std::string& user) const;
  std::optional<Digest> digest_of(const Attempt& attempt) const;
  bool is_verified(const Attempt& attempt) const;
  void work_on_queue();
  bool start_bcrypt(const Attempt& attempt);
  void finish_bcrypt(const std::string& hash, bool matches);
  void answer_first(Verdict verdict);

  Users users_;
  std::string costliest_hash_;
  std::map<std::string, Digest> verified_;  ///< at most one for each user
  std::deque<Attempt> queue_;               ///< bcrypt is at work on the first
  std::shared_ptr<WayBack> way_back_;
};

}  // namespace gpumeter::net
