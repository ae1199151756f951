#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "base/text.h"
#include "cel/lexer.h"
#include "cel/syntax.h"

namespace skiff::cel {
namespace {

struct MacroForm {
  std::string_view name;
  size_t variables;
  size_t expressions;  // Two where there is a filter.
  Macro macro;
};

constexpr MacroForm kMacroForms[] = {
    {"all", 1, 1, Macro::kAll},
    {"all", 2, 1, Macro::kAll},
    {"exists", 1, 1, Macro::kExists},
    {"exists", 2, 1, Macro::kExists},
    {"exists_one", 1, 1, Macro::kExistsOne},
    {"exists_one", 2, 1, Macro::kExistsOne},
    {"existsOne", 1, 1, Macro::kExistsOne},
    {"existsOne", 2, 1, Macro::kExistsOne},
    {"filter", 1, 1, Macro::kFilter},
    {"map", 1, 1, Macro::kMapToList},
    {"map", 1, 2, Macro::kMapToList},
    {"transformList", 2, 1, Macro::kMapToList},
    {"transformList", 2, 2, Macro::kMapToList},
    {"transformMap", 2, 1, Macro::kMapValues},
    {"transformMap", 2, 2, Macro::kMapValues},
    {"transformMapEntry", 2, 1, Macro::kMapEntries},
    {"transformMapEntry", 2, 2, Macro::kMapEntries},
    {"sortBy", 1, 1, Macro::kSortBy},
    {"optMap", 1, 1, Macro::kOptMap},
    {"optFlatMap", 1, 1, Macro::kOptFlatMap},
};

// 0 for a token that is no binary operator.
int PrecedenceOf(const Token& token) {
  constexpr std::pair<std::string_view, int> kOperators[] = {{"||", 1}, {"&&", 2}, {"==", 3}, {"!=", 3}, {"<", 3},
                                                             {"<=", 3}, {">", 3},  {">=", 3}, {"in", 3}, {"+", 4},
                                                             {"-", 4},  {"*", 5},  {"/", 5},  {"%", 5}};
  const auto* found = std::ranges::find(kOperators, token.text, &std::pair<std::string_view, int>::first);
  return found == std::end(kOperators) ? 0 : found->second;
}

// Recursive descent onto a stack of finished nodes, which keeps the frames small. After the first mistake it sees
// only the end of the input, so every loop stops.
class Parser {
 public:
  Parser(std::string_view source, std::vector<Token> tokens) : source_(source), tokens_(std::move(tokens)) {}

  Result<ParseResult> ParseAll() {
    Expression();
    if (next().type != Token::kEnd) Unexpected("an operator");
    if (mistake_) return *mistake_;
    return ParseResult{std::move(done_.back()), std::move(tolerated_)};
  }

 private:
  const Token& next() const { return mistake_ ? tokens_.back() : tokens_[at_]; }
  const Token& Advance() { return next().type == Token::kEnd ? next() : tokens_[at_++]; }

  bool Take(std::string_view symbol) {
    const bool found = next().text == symbol;
    if (found) Advance();
    return found;
  }

  void Refuse(const Token& token, std::string_view what) {
    if (!mistake_) mistake_ = MistakeAt(source_, token.position, what);
  }

  // For a mistake that an earlier release let pass.
  void Tolerate(const Token& token, std::string_view what) {
    if (!tolerated_) tolerated_ = MistakeAt(source_, token.position, what);
  }

  void Unexpected(std::string_view wanted) {
    const std::string found = next().type == Token::kEnd ? "the end" : fmt::format("'{}'", next().text);
    Refuse(next(), fmt::format("Syntax error: expected {} but found {}", wanted, found));
  }

  void Expect(std::string_view symbol) {
    if (!Take(symbol)) Unexpected(fmt::format("'{}'", symbol));
  }

  void RefuseDepth(const Token& token) {
    Refuse(token, fmt::format("the expression is nested more than {} deep", kMaxExpressionDepth));
  }

  // Replaces the last `count` finished nodes by a new one that has them as operands.
  Node& Reduce(Op op, const Token& token, size_t count) {
    Node node{op, token.position, std::string(token.text)};
    if (!mistake_) {
      node.operands.assign(std::make_move_iterator(done_.end() - count), std::make_move_iterator(done_.end()));
      done_.resize(done_.size() - count);
    }
    for (const Node& operand : node.operands) node.depth = std::max(node.depth, operand.depth + 1);
    if (node.depth > kMaxExpressionDepth) RefuseDepth(token);
    return done_.emplace_back(std::move(node));
  }

  void Expression() {
    if (nesting_ == kMaxExpressionDepth) return RefuseDepth(next());
    ++nesting_;
    Binary(1);
    if (const Token& token = next(); Take("?")) {
      Binary(1);
      Expect(":");
      Expression();
      Reduce(Op::kCondition, token, 3);
    }
    --nesting_;
  }

  void Binary(int least_precedence) {
    Unary();
    while (PrecedenceOf(next()) >= least_precedence) {
      const Token& token = Advance();
      const Op op = token.text == "&&" ? Op::kAnd : token.text == "||" ? Op::kOr : Op::kCall;
      size_t count = 1;
      do {
        Binary(PrecedenceOf(token) + 1);
        ++count;
      } while (op != Op::kCall && Take(token.text));
      Reduce(op, token, count);
    }
  }

  // A run of one operator, in which pairs cancel out.
  void Unary() {
    const size_t first = at_;
    while (next().text == "!" || next().text == "-") Advance();
    size_t end = at_;
    if (end > first && tokens_[end - 1].text == "-" && (end == first + 1 || tokens_[end - 2].text == "!") &&
        NegativeNumber(tokens_[end - 1])) {
      --end;
    } else {
      Primary();
    }
    while (Suffix()) {
    }
    while (end > first && !mistake_) {
      const Token& token = tokens_[--end];
      if (token.text != tokens_[first].text) Tolerate(token, "Syntax error: ! and - need parentheses between them");
      if (end > first && tokens_[end - 1].text == token.text) {
        --end;
      } else {
        Reduce(Op::kCall, token, 1);
      }
    }
  }

  // The sign is part of the literal, if an int or a double follows.
  bool NegativeNumber(const Token& sign) {
    const Value& magnitude = next().literal;
    if (magnitude.kind() != Kind::kInt && magnitude.kind() != Kind::kDouble && !magnitude.failed()) return false;
    Literal(sign, magnitude.failed()               ? Value::Int(std::numeric_limits<int64_t>::min())
                  : magnitude.kind() == Kind::kInt ? Value::Counted(Kind::kInt, -magnitude.count())
                                                   : Value::Double(-magnitude.real()));
    return true;
  }

  void Literal(const Token& first, Value value) {
    if (value.failed()) Refuse(first, "Syntax error: invalid int literal");
    if (Advance().misspelt) Tolerate(first, "Syntax error: invalid literal");
    Reduce(Op::kConstant, first, 0).constant = std::move(value);
  }

  void Primary() {
    const Token& token = next();
    if (Take("(")) {
      Expression();
      Expect(")");
    } else if (Take("[")) {
      Reduce(Op::kList, token, Sequence("]", &Parser::Item));
    } else if (Take("{")) {
      Reduce(Op::kMap, token, 2 * Sequence("}", &Parser::Entry));
    } else if (token.type == Token::kLiteral) {
      Literal(token, token.literal);
    } else {
      Take(".");
      Word();
    }
  }

  void Word() {
    if (next().type != Token::kWord || next().text == "in") return Unexpected("a value");
    const Token& word = Advance();
    if (word.text == "true" || word.text == "false" || word.text == "null") {
      Reduce(Op::kConstant, word, 0).constant = word.text == "null" ? Value() : Value::Bool(word.text == "true");
      return;
    }
    if (IsReservedWord(word.text)) Tolerate(word, fmt::format("reserved identifier: {}", word.text));
    const size_t bracket = next().position;
    if (!Take("(")) {
      Reduce(Op::kVariable, word, 0);
    } else if (const size_t count = Sequence(")", &Parser::Expression); word.text != "has") {
      Reduce(Op::kCall, word, count).position = bracket;
    } else if (!mistake_ && count == 1 && done_.back().op == Op::kSelect && !done_.back().optional) {
      done_.back().op = Op::kHas;
      done_.back().position = bracket;
    } else {
      Refuse(word, "invalid argument to has() macro");
    }
  }

  bool Suffix() {
    const Token& token = next();
    if (!Take("[") && !Take(".")) return false;
    const bool optional = Take("?");
    if (token.text == "[") {
      Expression();
      Expect("]");
      Reduce(Op::kIndex, token, 2).optional = optional;
      return true;
    }
    if (next().type != Token::kWord) Unexpected("a name");
    const Token& name = Advance();
    if (name.text == "in" || name.text == "true" || name.text == "false" || name.text == "null") {
      Tolerate(name, fmt::format("Syntax error: expected a name but found '{}'", name.text));
    }
    if (const size_t bracket = next().position; !optional && Take("(")) {
      Method(name, Sequence(")", &Parser::Expression));
      done_.back().position = bracket;
    } else {
      Reduce(Op::kSelect, name, 1).optional = optional;
      done_.back().position = token.position;
    }
    return true;
  }

  void Method(const Token& name, size_t arguments) {
    const bool fallback = arguments == 1 && (name.text == "or" || name.text == "orValue");
    Node& node = Reduce(fallback ? Op::kFallback : Op::kCall, name, arguments + 1);
    node.method = true;
    const auto* form = std::ranges::find_if(kMacroForms, [&](const MacroForm& candidate) {
      return candidate.name == name.text && candidate.variables + candidate.expressions == arguments;
    });
    if (mistake_ || form == std::end(kMacroForms)) return;
    node.op = Op::kMacro;
    node.macro = form->macro;
    for (size_t i = 0; i < form->variables; ++i) {
      if (node.operands[1].op != Op::kVariable) Refuse(name, "argument must be a simple name");
      const std::string& variable = node.operands[1].name;
      if (variable == "__result__") Tolerate(name, "iteration variable overwrites accumulator variable");
      if (Contains(node.bound, variable)) Tolerate(name, "duplicate variable name: " + variable);
      node.bound.push_back(variable);
      node.operands.erase(node.operands.begin() + 1);
    }
  }

  // How many there were.
  size_t Sequence(std::string_view closer, void (Parser::*element)()) {
    const bool of_arguments = closer == ")";
    if (!of_arguments && next().text == "," && tokens_[at_ + 1].text == closer) Advance();
    size_t count = 0;
    while (!mistake_ && !Take(closer)) {
      (this->*element)();
      ++count;
      if (next().text == closer) continue;
      Expect(",");
      if (of_arguments && next().text == closer) Tolerate(next(), "Syntax error: expected a value but found ')'");
    }
    return count;
  }

  void Item() {
    const Token& token = next();
    const bool optional = Take("?");
    Expression();
    if (optional) Reduce(Op::kUnwrap, token, 1);
  }

  void Entry() {
    const Token& token = next();
    const bool optional = Take("?");
    Expression();
    Expect(":");
    Expression();
    if (optional) Reduce(Op::kUnwrap, token, 1);
  }

  const std::string_view source_;
  const std::vector<Token> tokens_;
  size_t at_ = 0;
  int nesting_ = 0;
  std::vector<Node> done_;
  std::optional<Error> mistake_;
  std::optional<Error> tolerated_;
};

}  // namespace

Result<ParseResult> ParseLeniently(std::string_view source) {
  std::vector<Token> tokens = SKIFF_TRY(Tokenize(source));
  return Parser(source, std::move(tokens)).ParseAll();
}

Result<Node> Parse(std::string_view source) {
  ParseResult parsed = SKIFF_TRY(ParseLeniently(source));
  if (parsed.mistake) return *parsed.mistake;
  return std::move(parsed.root);
}

}  // namespace skiff::cel
