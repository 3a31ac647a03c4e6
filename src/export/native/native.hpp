#pragma once

#include <memory>
#include <string>

#include "export/vocabulary.hpp"

namespace gpumeter::native {

/// With `most_processes` at 0 there are no series per pid.
std::unique_ptr<Vocabulary> make_vocabulary(std::size_t most_processes);

/// Every native family as Markdown: the text of docs/metrics.md.
std::string reference();

}  // namespace gpumeter::native
