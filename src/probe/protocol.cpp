#include "probe/protocol.hpp"

#include <sys/socket.h>

#include <array>
#include <boost/mp11/algorithm.hpp>
#include <boost/pfr/core.hpp>
#include <cstring>
#include <type_traits>

#include "base/files.hpp"

namespace gpumeter::probe {
namespace {

using Length = std::uint32_t;
constexpr Length largest_message = 64 * mebibyte;

/// Types that are sent as their bytes.
template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, ReadingSet> ||
                std::is_same_v<T, Readings::Entry> || std::is_same_v<T, Shares>;

struct Writer {
  std::string& out;

  template <Plain T>
  void put(const T& value) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <std::ranges::contiguous_range Items>
  void put(const Items& items) {
    put(static_cast<Length>(items.size()));
    if constexpr (Plain<typename Items::value_type>) {
      out.append(reinterpret_cast<const char*>(items.data()), std::span(items).size_bytes());
    } else {
      for (const auto& item : items) put(item);
    }
  }
  void put(const Readings& readings) { put(readings.entries()); }
  template <class Struct>
  void put(const Struct& value) {
    boost::pfr::for_each_field(value, [this](const auto& field) { this->put(field); });
  }
};

/// Trusts nothing: the probe shares its memory with a library that can scribble on it.
struct Reader {
  std::string_view in;
  bool sound = true;

  void take_bytes(void* destination, std::size_t size) {
    sound = sound && size <= in.size();
    if (!sound || size == 0) return;
    std::memcpy(destination, in.data(), size);
    in.remove_prefix(size);
  }
  template <Plain T>
  void take(T& value) {
    take_bytes(&value, sizeof value);
    if constexpr (requires { T::end; }) sound = sound && value < T::end;
  }
  void take(bool& value) {
    std::uint8_t byte = 0;
    take(byte);
    value = byte != 0;
  }
  template <class T>
  void take(std::optional<T>& value) {
    bool present = false;
    take(present);
    if (present) take(value.emplace());
  }
  template <std::ranges::contiguous_range Items>
  void take(Items& items) {
    Length count = 0;
    take(count);
    sound = sound && count <= in.size();
    if (!sound) return;
    if constexpr (Plain<typename Items::value_type>) {
      items.resize(count);
      take_bytes(items.data(), std::span(items).size_bytes());
    } else {
      while (sound && items.size() < count) take(items.emplace_back());
    }
  }
  void take(Readings& readings) {
    std::vector<Readings::Entry> entries;
    take(entries);
    auto checked = Readings::from(std::move(entries));
    sound = sound && checked;
    if (checked) readings = std::move(*checked);
  }
  template <class Struct>
  void take(Struct& value) {
    boost::pfr::for_each_field(value, [this](auto& field) { this->take(field); });
  }
};

template <class Content>
void append_message(std::string& out, const Content& content) {
  Writer writer{out};
  writer.put(static_cast<std::uint8_t>(boost::mp11::mp_find<Message, Content>::value));
  writer.put(content);
}

template <class Content>
void append_frame(std::string& out, const Content& content) {
  const std::size_t start = out.size();
  out.append(sizeof(Length), '\0');
  append_message(out, content);
  const auto length = static_cast<Length>(out.size() - start - sizeof(Length));
  std::memcpy(&out[start], &length, sizeof length);
}

}  // namespace

std::string encode(const Message& message) {
  std::string bytes;
  std::visit([&](const auto& content) { append_message(bytes, content); }, message);
  return bytes;
}

std::optional<Message> decode(std::string_view bytes) {
  constexpr std::size_t kinds = std::variant_size_v<Message>;
  Reader reader{bytes};
  std::uint8_t kind = kinds;
  reader.take(kind);
  if (kind >= kinds) return std::nullopt;
  Message message;
  boost::mp11::mp_with_index<kinds>(kind, [&](auto index) { reader.take(message.emplace<index>()); });
  if (!reader.sound || !reader.in.empty()) return std::nullopt;
  return message;
}

void Channel::send(const Message& message) {
  {
    const std::scoped_lock lock(sending_);
    std::visit([this](const auto& content) { append_frame(outbox_, content); }, message);
  }
  flush();
}

void Channel::post(const GpuSample& sample) {
  const std::scoped_lock lock(sending_);
  append_frame(outbox_, sample);
}

void Channel::flush() {
  const std::scoped_lock lock(sending_);
  for (std::string_view rest = outbox_; !rest.empty();) {
    const auto sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) break;
    if (sent > 0) rest.remove_prefix(static_cast<std::size_t>(sent));
  }
  outbox_.clear();
}

Result<std::vector<Message>> Channel::receive() {
  std::array<char, 64 * kibibyte> chunk;  // NOLINT(*-member-init): recv() fills it
  const auto count = recv(socket_.get(), chunk.data(), chunk.size(), MSG_DONTWAIT);
  if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) return failure("{}", closed);
  if (count > 0) inbox_.append(chunk.data(), static_cast<std::size_t>(count));

  std::vector<Message> messages;
  std::string_view rest = inbox_;
  for (Length length = 0; rest.size() >= sizeof length; rest.remove_prefix(sizeof length + length)) {
    std::memcpy(&length, rest.data(), sizeof length);
    if (length > largest_message) return failure("a message of {} bytes", length);
    if (rest.size() < sizeof length + length) break;
    auto message = decode(rest.substr(sizeof length, length));
    if (!message) return failure("a garbled message");
    messages.push_back(std::move(*message));
  }
  inbox_.erase(0, inbox_.size() - rest.size());
  return messages;
}

}  // namespace gpumeter::probe
