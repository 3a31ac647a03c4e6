#pragma once

#include <memory>
#include <string>

#include "export/vocabulary.hpp"

namespace gpumeter::native {

std::unique_ptr<Vocabulary> make_vocabulary();

/// Every native family as Markdown: the text of docs/metrics.md.
std::string reference();

}  // namespace gpumeter::native
