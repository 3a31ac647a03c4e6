#pragma once

// OTLP's messages for metrics, as protobuf.

#include "export/counter_history.hpp"
#include "export/vocabulary.hpp"

namespace gpumeter::otlp {

using Attributes = std::map<std::string, std::string>;

struct Request {
  std::string bytes{};
  std::uint64_t points = 0;
};

class Encoder {
 public:
  Encoder(std::unique_ptr<Vocabulary> vocabulary, Attributes resource)
      : vocabulary_(std::move(vocabulary)), resource_(std::move(resource)) {}

  void add_needs(Needs& needs) const { vocabulary_->add_needs(needs); }
  Request encode(const Snapshot& snapshot);

 private:
  std::unique_ptr<Vocabulary> vocabulary_;
  Attributes resource_;
  CounterHistory history_;
  std::size_t last_size_ = 0;
};

struct Answer {
  std::uint64_t rejected_points = 0;
  std::string message{};
};

/// The body of a success or of a failure. One that is not protobuf, as a proxy's may be, says nothing.
Answer read_answer(std::string_view body, bool succeeded);

}  // namespace gpumeter::otlp
