#include "export/datadog/dialect.hpp"

namespace gpumeter::datadog {
namespace {

class Lines : public Exposition {
 public:
  Lines(Batch& out, CounterHistory& history) : out_(out), history_(history) {}

 private:
  void write(const Family& family, LabelSets labels, double value, Start start) override {
    tags_.clear();
    for_each_label(labels, [this](std::string_view name, std::string_view text) { tags_.add(name, text); });
    if (family.type != MetricType::counter) return out_.gauge(family.name, value, {tags_});
    out_.count(family.name, history_.observe(family.name, labels, value, start), {tags_});
  }

  Batch& out_;
  CounterHistory& history_;
  Tags tags_;
};

class VocabularyDialect : public Dialect {
 public:
  explicit VocabularyDialect(std::unique_ptr<Vocabulary> vocabulary) : vocabulary_(std::move(vocabulary)) {}

  void add_needs(Needs& needs) const override { vocabulary_->add_needs(needs); }

  void write(const Snapshot& snapshot, Batch& out) override {
    history_.begin(snapshot.taken_at);
    Lines lines(out, history_);
    vocabulary_->write(snapshot, lines);
  }

 private:
  std::unique_ptr<Vocabulary> vocabulary_;
  CounterHistory history_;
};

}  // namespace

std::unique_ptr<Dialect> dialect_of(std::unique_ptr<Vocabulary> vocabulary) {
  return std::make_unique<VocabularyDialect>(std::move(vocabulary));
}

}  // namespace gpumeter::datadog
