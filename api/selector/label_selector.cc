#include <algorithm>
#include <array>
#include <utility>

#include <fmt/ranges.h>

#include "api/names.h"
#include "api/selector/selector.h"
#include "api/wire.h"
#include "base/text.h"

namespace skiff::api {
namespace {

struct WireLabel {
  std::string_view key;
  std::string_view value;
};

// Reads on through an object's metadata. False past its last label.
bool NextLabel(wire::Reader& metadata, WireLabel& label) {
  constexpr uint32_t kLabels = meta::v1::ObjectMeta::kLabelsFieldNumber;
  for (wire::Field field; metadata.Next(field) && field.number <= kLabels;) {
    if (field.number != kLabels) continue;
    label = {wire::Find(field.bytes, 1).bytes, wire::Find(field.bytes, 2).bytes};
    return true;
  }
  return false;
}

std::string LabelTerm(std::string_view key, std::string_view value) { return (std::string(key) += '=') += value; }

}  // namespace

// requirement := '!' KEY | KEY | KEY ('=' | '==' | '!=' | '<' | '>') VALUE | KEY ('in' | 'notin') '(' VALUE, ... ')'
class LabelSelector::Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) { SkipSpace(); }

  Result<LabelSelector> Run() {
    LabelSelector selector;
    if (rest_.empty()) return selector;
    do {
      SKIFF_TRY(selector.Add(SKIFF_TRY(ReadRequirement())));
    } while (Take(","));
    if (!rest_.empty()) return Expected("',' or the end");
    selector.Sort();
    return selector;
  }

 private:
  Result<Requirement> ReadRequirement() {
    const bool negated = Take("!");
    Requirement requirement{.key = std::string(Word()), .op = negated ? Operator::kAbsent : Operator::kExists};
    if (requirement.key.empty()) return Expected("a key");
    if (negated || rest_.empty() || rest_.starts_with(',')) return requirement;

    static constexpr std::array<std::pair<std::string_view, Operator>, 5> kSigns = {{{"==", Operator::kDoubleEquals},
                                                                                     {"=", Operator::kEquals},
                                                                                     {"!=", Operator::kNotEquals},
                                                                                     {">", Operator::kGreater},
                                                                                     {"<", Operator::kLess}}};
    for (const auto& [sign, op] : kSigns) {
      if (!Take(sign)) continue;
      requirement.op = op;
      requirement.values.emplace_back(Word());
      return requirement;
    }
    const Parser before = *this;
    const std::string_view word = Word();
    if (word != "in" && word != "notin") return before.Expected("one of in, notin, =, ==, !=, > and <");
    requirement.op = word == "in" ? Operator::kIn : Operator::kNotIn;
    if (!Take("(")) return Expected("'('");
    do {
      requirement.values.emplace_back(Word());
    } while (Take(","));
    if (!Take(")")) return Expected("',' or ')'");
    return requirement;
  }

  void SkipSpace() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool Take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    SkipSpace();
    return true;
  }

  std::string_view Word() {
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t\r\n=!(),<>"));
    Take(word);
    return word;
  }

  Error Expected(std::string_view what) const {
    return Fail(Reason::kBadRequest, "unable to parse requirement: found '{}', expected: {}",
                Printable(rest_.substr(0, 32)), what);
  }

  std::string_view rest_;
};

bool LabelSelector::Requirement::Accepts(std::optional<std::string_view> value) const {
  switch (op) {
    case Operator::kEquals:
    case Operator::kDoubleEquals:
    case Operator::kIn:
      return value && std::binary_search(values.begin(), values.end(), *value);
    case Operator::kNotEquals:
    case Operator::kNotIn:
      return !value || !std::binary_search(values.begin(), values.end(), *value);
    case Operator::kExists:
      return value.has_value();
    case Operator::kAbsent:
      return !value;
    case Operator::kGreater:
    case Operator::kLess:
      break;
  }
  const std::optional<int64_t> number = ParseInteger(value.value_or(""));
  const std::optional<int64_t> bound = ParseInteger(values.front());
  return number && (op == Operator::kGreater ? number > bound : number < bound);
}

std::string LabelSelector::Requirement::Text() const {
  static constexpr std::array<std::string_view, 9> kForms = {"{}={}", "{}=={}", "{}!={}", "{} in ({})", "{} notin ({})",
                                                             "{}{}",  "!{}{}",  "{}>{}",  "{}<{}"};
  return fmt::format(fmt::runtime(kForms[static_cast<size_t>(op)]), key, fmt::join(values, ","));
}

Result<> LabelSelector::Add(Requirement requirement) {
  const auto refuse = [](std::string_view part, std::string_view text, std::string_view why) {
    return Fail(Reason::kBadRequest, "unable to parse requirement: {}: Invalid value: \"{}\": {}", part,
                Printable(text.substr(0, 320)), why);
  };
  if (const auto why = CheckQualifiedName(requirement.key); !why.empty()) return refuse("key", requirement.key, why);
  const bool numeric = requirement.op == Operator::kGreater || requirement.op == Operator::kLess;
  for (const std::string& value : requirement.values) {
    if (const auto why = CheckLabelValue(value); !why.empty()) return refuse("values", value, why);
    if (numeric && !ParseInteger(value)) return refuse("values", value, "'>' and '<' need an integer");
  }
  std::vector<std::string>& values = requirement.values;
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  requirements_.push_back(std::move(requirement));
  return {};
}

void LabelSelector::Sort() {
  std::stable_sort(requirements_.begin(), requirements_.end(),
                   [](const Requirement& a, const Requirement& b) { return a.key < b.key; });
}

Result<LabelSelector> LabelSelector::Parse(std::string_view text) { return Parser(text).Run(); }

Result<LabelSelector> LabelSelector::From(const meta::v1::LabelSelector& selector) {
  static constexpr std::array<std::pair<std::string_view, Operator>, 4> kOperators = {
      {{"In", Operator::kIn},
       {"NotIn", Operator::kNotIn},
       {"Exists", Operator::kExists},
       {"DoesNotExist", Operator::kAbsent}}};
  LabelSelector result;
  for (const auto& [key, value] : selector.match_labels()) {
    Requirement requirement{key, Operator::kEquals, {value}};
    SKIFF_TRY(result.Add(std::move(requirement)));
  }
  for (const auto& expression : selector.match_expressions()) {
    const auto* known =
        std::ranges::find_if(kOperators, [&](const auto& entry) { return entry.first == expression.operator_(); });
    if (known == kOperators.end()) {
      return Fail(Reason::kBadRequest, "\"{}\" is not a valid label selector operator",
                  Printable(expression.operator_()));
    }
    const bool takes_values = known->second == Operator::kIn || known->second == Operator::kNotIn;
    if (takes_values == expression.values().empty()) {
      return Fail(Reason::kBadRequest, "the operator {} takes {} values", known->first, takes_values ? "some" : "no");
    }
    Requirement requirement{expression.key(), known->second, {expression.values().begin(), expression.values().end()}};
    SKIFF_TRY(result.Add(std::move(requirement)));
  }
  result.Sort();
  return result;
}

LabelSelector LabelSelector::Equalities(const StringMap& labels) {
  LabelSelector selector;
  for (const auto& [key, value] : labels) selector.requirements_.push_back({key, Operator::kEquals, {value}});
  selector.Sort();
  return selector;
}

bool LabelSelector::empty() const { return requirements_.empty(); }

bool LabelSelector::Matches(const StringMap& labels) const {
  return std::ranges::all_of(requirements_, [&](const Requirement& requirement) {
    const auto found = labels.find(requirement.key);
    return found == labels.end() ? requirement.Accepts(std::nullopt) : requirement.Accepts(found->second);
  });
}

// Canonical labels are sorted by key, as the requirements are, so one pass over both does.
bool LabelSelector::Matches(const MetaView& object) const {
  auto next = requirements_.begin();
  wire::Reader reader(object.bytes());
  for (WireLabel label; next != requirements_.end() && NextLabel(reader, label);) {
    for (; next != requirements_.end() && next->key <= label.key; ++next) {
      if (!next->Accepts(next->key == label.key ? std::optional(label.value) : std::nullopt)) return false;
    }
  }
  return std::all_of(next, requirements_.end(), [](const Requirement& each) { return each.Accepts(std::nullopt); });
}

std::vector<std::vector<std::string>> LabelSelector::RequiredTerms() const {
  std::vector<std::vector<std::string>> lists;
  for (const Requirement& requirement : requirements_) {
    if (requirement.Accepts(std::nullopt)) continue;
    std::vector<std::string>& terms = lists.emplace_back();
    if (requirement.op == Operator::kExists || requirement.op == Operator::kGreater ||
        requirement.op == Operator::kLess) {
      terms.push_back(requirement.key);
    } else {
      for (const std::string& value : requirement.values) terms.push_back(LabelTerm(requirement.key, value));
    }
  }
  return lists;
}

std::string LabelSelector::Text() const {
  std::string text;
  for (const Requirement& requirement : requirements_) text.append(text.empty() ? "" : ",").append(requirement.Text());
  return text;
}

std::vector<std::string> LabelTerms(const MetaView& object, TermsOf which) {
  std::vector<std::string> terms;
  wire::Reader reader(object.bytes());
  for (WireLabel label; NextLabel(reader, label);) {
    if (which != TermsOf::kKeys) terms.push_back(LabelTerm(label.key, label.value));
    if (which != TermsOf::kLabels) terms.emplace_back(label.key);
  }
  return terms;
}

std::vector<std::string> LabelTerms(const StringMap& labels) {
  std::vector<std::string> terms;
  for (const auto& [key, value] : labels) terms.insert(terms.end(), {LabelTerm(key, value), key});
  return terms;
}

}  // namespace skiff::api
