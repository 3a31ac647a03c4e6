#pragma once

// The names of three small exporters. docs/migration.md says where each differs from its original.

#include "export/vocabulary.hpp"

namespace gpumeter::others {

std::unique_ptr<Vocabulary> nvidia_exporter();
std::unique_ptr<Vocabulary> nvlink_exporter();
std::unique_ptr<Vocabulary> process_exporter(std::string_view node);

}  // namespace gpumeter::others
