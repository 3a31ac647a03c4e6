#include "net/basic_auth.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <mutex>
#include <random>
#include <system_error>
#include <thread>

#include "base/text.hpp"
#include "net/bcrypt.hpp"

namespace gpumeter::net {
namespace {

/// At the usual cost of 10, the last in line waits about two seconds.
constexpr std::size_t longest_queue = 32;

/// The "user:password" of a Basic header; empty for any other.
std::string credentials_in(std::string_view authorization) {
  const auto [scheme, rest] = cut(authorization, " ");
  const std::string_view encoded = trim(rest);
  if (lower_case(scheme) != "basic") return {};
  std::string decoded(encoded.size(), '\0');
  int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(decoded.data()),
                             reinterpret_cast<const unsigned char*>(encoded.data()), static_cast<int>(encoded.size()));
  // It counts padding as bytes.
  if (encoded.ends_with('=')) size -= encoded.ends_with("==") ? 2 : 1;
  decoded.resize(static_cast<std::size_t>(std::max(size, 0)));
  return decoded;
}

/// Made anew by each process, so that a digest is of no use outside it.
const auto& digest_key() {
  static const auto key = [] {
    std::array<std::random_device::result_type, 8> words{};
    std::random_device source;
    std::ranges::generate(words, std::ref(source));
    return words;
  }();
  return key;
}

}  // namespace

/// A costly hash must not hold up the exit, so its thread is never joined, and may find that the server has gone.
struct BasicAuth::WayBack {
  std::mutex mutex;
  Post post;
};

BasicAuth::BasicAuth(Post post) : way_back_(std::make_shared<WayBack>()) { way_back_->post = std::move(post); }

BasicAuth::~BasicAuth() {
  const std::scoped_lock lock(way_back_->mutex);
  way_back_->post = nullptr;
}

void BasicAuth::set_users(Users users) {
  users_ = std::move(users);
  std::erase_if(verified_, [this](const auto& entry) { return !users_.contains(entry.first); });
  costliest_hash_.clear();
  for (const auto& [name, hash] : users_) {
    if (bcrypt_cost(hash) > bcrypt_cost(costliest_hash_)) costliest_hash_ = hash;
  }
}

void BasicAuth::check(std::string_view authorization, Done done) {
  if (users_.empty()) return done(Verdict::allowed);
  const std::string credentials = credentials_in(authorization);
  if (!credentials.contains(':')) return done(Verdict::refused);
  const auto [user, password] = cut(credentials, ":");
  Attempt attempt{std::string(user), std::string(password), std::move(done)};
  if (is_verified(attempt)) return attempt.done(Verdict::allowed);
  if (queue_.size() >= longest_queue) return attempt.done(Verdict::busy);
  queue_.push_back(std::move(attempt));
  if (queue_.size() == 1) work_on_queue();
}

/// An unknown user is checked against another's hash, only to take as long.
const std::string& BasicAuth::hash_for(const std::string& user) const {
  const auto found = users_.find(user);
  return found != users_.end() ? found->second : costliest_hash_;
}

/// It covers the hash, so that a changed password is verified again.
std::optional<BasicAuth::Digest> BasicAuth::digest_of(const Attempt& attempt) const {
  const std::string text = hash_for(attempt.user) + attempt.password;
  Digest digest{};
  if (HMAC(EVP_sha256(), digest_key().data(), sizeof digest_key(), reinterpret_cast<const unsigned char*>(text.data()),
           text.size(), digest.data(), nullptr) == nullptr) {
    return std::nullopt;
  }
  return digest;
}

bool BasicAuth::is_verified(const Attempt& attempt) const {
  const auto digest = digest_of(attempt);
  const auto known = verified_.find(attempt.user);
  return digest && known != verified_.end() && CRYPTO_memcmp(digest->data(), known->second.data(), digest->size()) == 0;
}

void BasicAuth::work_on_queue() {
  while (!queue_.empty()) {
    const bool verified_meanwhile = is_verified(queue_.front());
    if (!verified_meanwhile && start_bcrypt(queue_.front())) return;
    answer_first(verified_meanwhile ? Verdict::allowed : Verdict::busy);
  }
}

bool BasicAuth::start_bcrypt(const Attempt& attempt) try {
  std::thread([this, way_back = way_back_, password = attempt.password, hash = hash_for(attempt.user),
               refusal_cost = bcrypt_cost(costliest_hash_).value_or(0)] {
    const bool matches = bcrypt_matches(password, hash, refusal_cost);
    const std::scoped_lock lock(way_back->mutex);
    if (way_back->post) way_back->post([this, hash, matches] { finish_bcrypt(hash, matches); });
  }).detach();
  return true;
} catch (const std::system_error&) {
  return false;  // at the limit on threads
}

void BasicAuth::finish_bcrypt(const std::string& hash, bool matches) {
  const Attempt& attempt = queue_.front();
  // If the hash was replaced meanwhile, the attempt stays first and is checked against the new one.
  if (hash == hash_for(attempt.user)) {
    const bool allowed = matches && users_.contains(attempt.user);
    if (const auto digest = digest_of(attempt); allowed && digest) verified_[attempt.user] = *digest;
    answer_first(allowed ? Verdict::allowed : Verdict::refused);
  }
  work_on_queue();
}

void BasicAuth::answer_first(Verdict verdict) {
  const Done done = std::move(queue_.front().done);
  queue_.pop_front();
  done(verdict);
}

}  // namespace gpumeter::net
