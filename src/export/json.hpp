#pragma once

// The documents of the JSON API, which docs/api.md describes.

#include "export/json_writer.hpp"
#include "model/history.hpp"

namespace gpumeter {

void write_json(const Snapshot& snapshot, JsonWriter& json);
void write_json(const Verdict& verdict, JsonWriter& json);
void write_json(const History& history, JsonWriter& json);

}  // namespace gpumeter
