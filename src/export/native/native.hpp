#pragma once

#include <memory>
#include <string>

#include "export/vocabulary.hpp"

namespace gpumeter::native {

/// With `most_processes` at 0 there are no series per pid.
std::unique_ptr<Vocabulary> make_vocabulary(std::size_t most_processes);

/// Every native family as Markdown: the text of docs/metrics.md.
std::string reference();

/// The families that are one reading each, with that reading.
std::vector<std::pair<std::string_view, Reading>> plain_families();

}  // namespace gpumeter::native
