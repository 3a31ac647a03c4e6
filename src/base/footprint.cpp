#include "base/footprint.hpp"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <span>

// From cmake/layout.ld, which not every build uses.
extern "C" [[gnu::weak]] char openssl_tables_start, openssl_tables_end;

namespace gpumeter {

void shed_startup_pages(std::string_view name) {
  const auto shed = [](dl_phdr_info* object, std::size_t /*size*/, void* wanted_name) {
    const auto wanted = *static_cast<std::string_view*>(wanted_name);
    const std::string_view path = object->dlpi_name;
    if (wanted.empty() ? !path.empty() : !path.contains(wanted)) return 0;
    const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      // A segment that is never written reads back from its file as it was. Its edges may share a page with one that
      // is.
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
      const std::uintptr_t start = (object->dlpi_addr + segment.p_vaddr + page - 1) / page * page;
      const std::uintptr_t end = (object->dlpi_addr + segment.p_vaddr + segment.p_filesz) / page * page;
      if (end > start) madvise(reinterpret_cast<void*>(start), end - start, MADV_DONTNEED);  // NOLINT(*-int-to-ptr)
    }
    return 0;
  };
  static_cast<void>(malloc_trim(0));
  dl_iterate_phdr(shed, &name);
}

void shed_openssl() {
  const auto size = static_cast<std::size_t>(&openssl_tables_end - &openssl_tables_start);
  if (size > 0) madvise(&openssl_tables_start, size, MADV_DONTNEED);
}

}  // namespace gpumeter
