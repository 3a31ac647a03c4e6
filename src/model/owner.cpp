#include "model/owner.hpp"

#include <algorithm>
#include <array>

namespace gpumeter {

std::string_view name_of(OwnerKind kind) {
  constexpr auto names =
      parts::names("pod", "container", "slurm_job", "service", "user", "unattributed", "idle", "other", "pending");
  return names.at(static_cast<std::size_t>(kind));
}

const SourceStatus* Attribution::source(std::string_view name) const {
  const auto found = std::ranges::find(sources, name, &SourceStatus::name);
  return found == sources.end() ? nullptr : &*found;
}

const OwnerPtr& nameless(OwnerKind kind) {
  using enum OwnerKind;
  static const std::array owners{make_owner({unattributed}), make_owner({idle}), make_owner({other})};
  return owners.at(static_cast<std::size_t>(kind) - static_cast<std::size_t>(unattributed));
}

}  // namespace gpumeter
