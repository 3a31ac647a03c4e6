#include "probe/board.hpp"

#include <sys/mman.h>

namespace gpumeter::probe {

Result<SharedBoard> SharedBoard::create() {
  Fd memory(memfd_create("gpumeter-board", MFD_CLOEXEC));
  if (!memory || ftruncate(memory.get(), sizeof(Board)) != 0) return failure("no shared memory: {}", errno_text());
  return open(std::move(memory));
}

Result<SharedBoard> SharedBoard::open(Fd memory) {
  void* address = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0);
  if (address == MAP_FAILED) return failure("no shared memory: {}", errno_text());
  return SharedBoard(std::move(memory), static_cast<Board*>(address));
}

SharedBoard::SharedBoard(SharedBoard&& other) noexcept
    : memory_(std::move(other.memory_)), board_(std::exchange(other.board_, nullptr)) {}

SharedBoard& SharedBoard::operator=(SharedBoard&& other) noexcept {
  std::swap(memory_, other.memory_);
  std::swap(board_, other.board_);
  return *this;
}

SharedBoard::~SharedBoard() {
  if (board_ != nullptr) munmap(board_, sizeof(Board));
}

}  // namespace gpumeter::probe
