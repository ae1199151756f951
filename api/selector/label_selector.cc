#include <algorithm>
#include <array>
#include <utility>

#include <fmt/ranges.h>

#include "api/names.h"
#include "api/selector/selector.h"
#include "base/text.h"

namespace skiff::api {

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
      return value && Contains(values, *value);
    case Operator::kNotEquals:
    case Operator::kNotIn:
      return !value || !Contains(values, *value);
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
  const auto place = std::ranges::upper_bound(requirements_, requirement.key, {}, &Requirement::key);
  requirements_.insert(place, std::move(requirement));
  return {};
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
  return result;
}

LabelSelector LabelSelector::Equalities(const StringMap& labels) {
  LabelSelector selector;
  for (const auto& [key, value] : labels) selector.requirements_.push_back({key, Operator::kEquals, {value}});
  std::ranges::sort(selector.requirements_, {}, &Requirement::key);
  return selector;
}

bool LabelSelector::empty() const { return requirements_.empty(); }

bool LabelSelector::Matches(const StringMap& labels) const {
  return std::ranges::all_of(requirements_, [&](const Requirement& requirement) {
    const auto found = labels.find(requirement.key);
    return found == labels.end() ? requirement.Accepts(std::nullopt) : requirement.Accepts(found->second);
  });
}

bool LabelSelector::Matches(const MetaView& object) const {
  return std::ranges::all_of(requirements_,
                             [&](const Requirement& each) { return each.Accepts(object.Label(each.key)); });
}

std::string LabelSelector::Text() const {
  std::string text;
  for (const Requirement& requirement : requirements_) text.append(text.empty() ? "" : ",").append(requirement.Text());
  return text;
}

}  // namespace skiff::api
