#include "api/managed/field_set.h"

#include <algorithm>
#include <charconv>

#include "api/json.h"
#include "base/text.h"

namespace skiff::api {
namespace {

constexpr std::string_view kMemberMark = R"(".":{})";
constexpr int kMaxFieldSetDepth = kMaxObjectDepth + 8;

// Takes one byte, as it was before escaping, off the front of a step. -1 at its end.
int TakeUnescaped(std::string_view& step) {
  if (step.empty()) return -1;
  int byte = static_cast<unsigned char>(step[0]);
  size_t size = 1;
  if (byte == '\\' && step.size() >= 6 && step[1] == 'u') {
    std::from_chars(step.data() + 2, step.data() + 6, byte, 16);
    size = 6;
  } else if (byte == '\\' && step.size() >= 2) {
    byte = step[1] == 'n' ? '\n' : step[1] == 'r' ? '\r' : step[1] == 't' ? '\t' : step[1];
    size = 2;
  }
  step.remove_prefix(size);
  return byte;
}

// Moves through a set's text, one node at a time.
class FieldSetCursor {
 public:
  explicit FieldSetCursor(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }

  bool Take(std::string_view expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(expected.size());
    return true;
  }

  // Goes into the node at hand, and says whether its path is in the set.
  bool Open() { return Take("{") && (rest_.starts_with('}') || Take(kMemberMark)); }

  // The next step, with the cursor left at its node. Empty at the end of the open node, which it then leaves.
  std::string_view Next() {
    Take(",");
    if (Take("}")) return {};
    return Step();
  }

  std::string_view Step() {
    const size_t end = rest_.starts_with('"') ? ClosingQuote(0) : rest_.size();
    if (end <= 1 || end + 2 >= rest_.size() || rest_[end + 1] != ':') return rest_ = {};
    const std::string_view step = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 2);
    return step;
  }

  // Passes over the node at hand.
  FieldSet::Branch Skip(std::string_view step) {
    size_t at = 0;
    for (int depth = 0; at < rest_.size();) {
      if (rest_[at] == '"') at = ClosingQuote(at);
      if (at >= rest_.size()) break;
      const char next = rest_[at++];
      depth += (next == '{') - (next == '}');
      if (depth <= 0) break;
    }
    const std::string_view node = rest_.substr(0, at);
    rest_.remove_prefix(node.size());
    return {step, FieldSetCursor(node).Open(), node};
  }

 private:
  size_t ClosingQuote(size_t opening) const {
    size_t at = opening + 1;
    while (at < rest_.size() && rest_[at] != '"') at += rest_[at] == '\\' ? 2 : 1;
    return at;
  }

  std::string_view rest_;
};

bool IsValidFieldStep(std::string_view step) {
  if (step.size() < 2 || step[1] != ':' || std::string_view("fkvi").find(step[0]) == std::string_view::npos) {
    return false;
  }
  const auto plain = [](char byte) { return byte >= ' ' && byte != '\\' && byte != '\x7f'; };
  return std::ranges::all_of(step, plain) || (IsUtf8(step) && FieldStep(step[0], FieldStepName(step)) == step);
}

bool TakeValidFieldNode(FieldSetCursor& cursor, int depth) {
  if (cursor.Take("{}")) return true;
  if (depth > kMaxFieldSetDepth || !cursor.Take("{")) return false;
  if (depth > 0 && cursor.Take(kMemberMark) && !cursor.Take(",")) return false;
  std::string_view previous;
  do {
    const std::string_view step = cursor.Step();
    if (!IsValidFieldStep(step) || CompareFieldSteps(previous, step) >= 0) return false;
    if (!TakeValidFieldNode(cursor, depth + 1)) return false;
    previous = step;
  } while (cursor.Take(","));
  return cursor.Take("}");
}

// Which paths the result keeps, by the sets that they are in.
struct FieldSetRule {
  bool left_only;
  bool both;
  bool right_only;
};

// Both cursors are inside the same open node.
void CombineFieldNodes(FieldSetCursor& left, FieldSetCursor& right, FieldSetRule rule, FieldSetWriter& out) {
  std::string_view left_step = left.Next();
  std::string_view right_step = right.Next();
  while (!left_step.empty() || !right_step.empty()) {
    const int order = left_step.empty() ? 1 : right_step.empty() ? -1 : CompareFieldSteps(left_step, right_step);
    if (order == 0) {
      const bool in_left = left.Open();
      const bool in_right = right.Open();
      const auto entered =
          out.Enter(left_step, in_left ? (in_right ? rule.both : rule.left_only) : in_right && rule.right_only);
      CombineFieldNodes(left, right, rule, out);
      out.Leave(entered);
    } else {
      const FieldSet::Branch branch = order < 0 ? left.Skip(left_step) : right.Skip(right_step);
      if (order < 0 ? rule.left_only : rule.right_only) out.Add(branch);
    }
    if (order <= 0) left_step = left.Next();
    if (order >= 0) right_step = right.Next();
  }
}

std::string CombineFieldSets(FieldSet a, FieldSet b, FieldSetRule rule) {
  if (b.empty() || a.text() == b.text()) return std::string((b.empty() ? rule.left_only : rule.both) ? a.text() : "{}");
  if (a.empty()) return std::string(rule.right_only ? b.text() : "{}");
  FieldSetCursor left(a.text());
  FieldSetCursor right(b.text());
  left.Open();
  right.Open();
  FieldSetWriter out;
  CombineFieldNodes(left, right, rule, out);
  return out.Finish();
}

void CollectFieldPaths(FieldSet set, const std::string& prefix, std::vector<std::string>& paths) {
  for (const FieldSet::Branch& branch : set.Branches()) {
    const std::string path = prefix + DescribeFieldStep(branch.step);
    if (branch.member) paths.push_back(path);
    CollectFieldPaths(branch.below, path, paths);
  }
}

}  // namespace

bool FieldSet::IsValid(std::string_view text) {
  FieldSetCursor cursor(text);
  return TakeValidFieldNode(cursor, 0) && cursor.done();
}

std::string FieldSet::Union(FieldSet other) const { return CombineFieldSets(*this, other, {true, true, true}); }

std::string FieldSet::Intersection(FieldSet other) const {
  return CombineFieldSets(*this, other, {false, true, false});
}

std::string FieldSet::Difference(FieldSet other) const { return CombineFieldSets(*this, other, {true, false, false}); }

std::vector<FieldSet::Branch> FieldSet::Branches() const {
  std::vector<Branch> branches;
  FieldSetCursor cursor(text_);
  cursor.Open();
  for (std::string_view step; !(step = cursor.Next()).empty();) branches.push_back(cursor.Skip(step));
  return branches;
}

std::vector<std::string> FieldSet::Paths() const {
  std::vector<std::string> paths;
  CollectFieldPaths(*this, "", paths);
  return paths;
}

std::string FieldStep(char kind, std::string_view name) {
  std::string step(1, kind);
  AppendJsonString(step, name);
  step[1] = ':';
  step.pop_back();
  return step;
}

std::string FieldStepName(std::string_view step) {
  std::string name;
  step.remove_prefix(std::min<size_t>(2, step.size()));
  while (!step.empty()) name += static_cast<char>(TakeUnescaped(step));
  return name;
}

int CompareFieldSteps(std::string_view a, std::string_view b) {
  size_t same = 0;
  while (same < a.size() && same < b.size() && a[same] == b[same] && a[same] != '\\') ++same;
  if (same < a.size() && same < b.size() && a[same] != '\\' && b[same] != '\\') {
    return static_cast<unsigned char>(a[same]) - static_cast<unsigned char>(b[same]);
  }
  a.remove_prefix(same);
  b.remove_prefix(same);
  while (!a.empty() || !b.empty()) {
    const int from_a = TakeUnescaped(a);
    const int from_b = TakeUnescaped(b);
    if (from_a != from_b) return from_a - from_b;
  }
  return 0;
}

std::string DescribeFieldStep(std::string_view step) {
  const std::string name = FieldStepName(step);
  if (step.starts_with('f')) return "." + name;
  if (step.starts_with('v')) return fmt::format("[={}]", name);
  const Result<Json> keys = ParseJson(name);
  if (!keys.ok() || !keys->is_object()) return fmt::format("[{}]", name);
  std::vector<std::string> parts;
  for (const auto& key : keys->get_object()) parts.push_back(std::string(key.key()) + "=" + JsonText(key.value()));
  return fmt::format("[{}]", fmt::join(parts, ","));
}

void FieldSetWriter::Name(std::string_view step) {
  if (text_.back() != '{') text_ += ',';
  text_ += '"';
  text_ += step;
  text_ += '"';
  text_ += ':';
}

FieldSetWriter::Entered FieldSetWriter::Enter(std::string_view step, bool member) {
  const size_t start = text_.size();
  Name(step);
  text_ += '{';
  if (member) text_ += kMemberMark;
  return {start, text_.size(), member};
}

void FieldSetWriter::Leave(Entered entered) {
  if (text_.size() == entered.body) {
    text_.erase(entered.member ? entered.body - kMemberMark.size() : entered.start);
    if (!entered.member) return;
  }
  text_ += '}';
}

void FieldSetWriter::Add(const FieldSet::Branch& branch) {
  Name(branch.step);
  text_ += branch.below.text();
}

std::string FieldSetWriter::Finish() {
  text_ += '}';
  return std::move(text_);
}

}  // namespace skiff::api
