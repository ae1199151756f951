#include <boost/json/parse.hpp>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/text.h"
#include "cel/program.h"

// An expression, then perhaps a line break and the JSON of `self`.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace cel = skiff::cel;
  const auto [source, text] = skiff::Cut(std::string_view(reinterpret_cast<const char*>(data), size), '\n');
  const cel::Variable variables[] = {{"self", nullptr}};
  const skiff::Result<cel::Program> program = cel::Program::CompileLeniently(source, variables);
  if (!program.ok()) return 0;
  if (!(program->estimated_cost() >= 0)) skiff::Fatal("an estimate is no cost");

  boost::system::error_code ignored;
  const boost::json::value self = boost::json::parse(text, ignored);
  cel::Meter meter(10'000);
  const cel::Value result = program->Evaluate({cel::Value::FromJson(self)}, meter);
  if (meter.exhausted() && !result.failed()) skiff::Fatal("an evaluation outlived its cost limit");
  return 0;
}
