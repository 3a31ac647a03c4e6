#include "base/output.hpp"

#include <array>
#include <cerrno>
#include <climits>
#include <cmath>

#include "base/fd.hpp"

namespace gpumeter {

int write_output(std::string_view text, int stop_fd) {
  while (!text.empty()) {
    std::array<pollfd, 2> watched{{{STDOUT_FILENO, POLLOUT, 0}, {stop_fd, POLLIN, 0}}};
    if (!poll_until(watched, INFINITY)) continue;
    if (watched[0].revents == 0) break;
    const auto count = write(STDOUT_FILENO, text.data(), std::min<std::size_t>(text.size(), PIPE_BUF));
    if (count < 0 && errno != EAGAIN && errno != EINTR) return errno;
    text.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
  return 0;
}

}  // namespace gpumeter
