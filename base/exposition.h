#pragma once

#include <string>
#include <string_view>

#include <fmt/format.h>

// Prometheus' text format.
namespace skiff {

// One metric and its samples.
class MetricFamily {
 public:
  // The type is counter, gauge or histogram. The name must outlive this.
  MetricFamily(std::string_view name, std::string_view type, std::string_view help)
      : name_(name), text_(fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type)) {}

  // The labels are written out, as in `verb="get",code="200"`. A histogram's samples have a suffix, such as "_sum".
  MetricFamily& Add(std::string_view labels, auto value, std::string_view suffix = "") {
    text_ += fmt::format("{}{}{} {}\n", name_, suffix, labels.empty() ? "" : fmt::format("{{{}}}", labels), value);
    return *this;
  }

  const std::string& text() const { return text_; }

 private:
  std::string_view name_;
  std::string text_;
};

}  // namespace skiff
