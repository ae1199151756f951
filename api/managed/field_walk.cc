#include "api/managed/field_walk.h"

#include <algorithm>
#include <memory_resource>
#include <optional>
#include <span>
#include <utility>

#include "api/wire_cursor.h"
#include "base/copy_bytes.h"
#include "base/text.h"

namespace skiff::api {
namespace {

// A value, in JSON or on the wire. A list or map on the wire is the run of its fields, tags included.
struct FieldNode {
  const Schema* schema = nullptr;
  const Json* json = nullptr;
  std::string_view bytes;
  uint64_t integer = 0;
  bool null = false;

  bool granular() const {
    if (json != nullptr) return IsGranular(*schema, *json);
    return !schema->atomic && (schema->kind == Schema::Kind::kObject || schema->kind == Schema::Kind::kList);
  }

  bool operator==(const FieldNode& other) const {
    if (json != nullptr) return JsonEqual(*json, *other.json);
    return integer == other.integer && null == other.null && bytes == other.bytes;
  }
};

struct FieldChild {
  std::string_view step;
  FieldNode node;
  uint32_t position = 0;  // Keeps duplicates in their order.
  bool named = false;     // By the schema, unlike a map's key or a list's element.
  bool allowed = true;
};

using FieldChildren = std::pmr::vector<FieldChild>;

// Where a walk is, as far as that decides which fields count.
enum class FieldLevel { kRoot, kMetadata, kDeeper };

bool InScope(FieldScope scope, FieldLevel level, std::string_view step) {
  if (level == FieldLevel::kMetadata) {
    constexpr std::string_view kUnowned[] = {"f:name",       "f:namespace",     "f:uid",      "f:resourceVersion",
                                             "f:generation", "f:managedFields", "f:selfLink", "f:creationTimestamp"};
    return !Contains(kUnowned, step);
  }
  if (step == "f:status") return scope != FieldScope::kAllButStatus;
  if (step == "f:spec" && scope == FieldScope::kAllButSpec) return false;
  return scope != FieldScope::kStatusOnly && step != "f:apiVersion" && step != "f:kind";
}

FieldLevel LevelBelow(FieldLevel level, std::string_view step) {
  return level == FieldLevel::kRoot && step == "f:metadata" ? FieldLevel::kMetadata : FieldLevel::kDeeper;
}

void AppendWireScalar(std::string& out, const Schema& schema, const wire::Field& field) {
  if (schema.kind == Schema::Kind::kString) return AppendJsonString(out, field.bytes);
  out += std::to_string(static_cast<int64_t>(field.integer));
}

// Appends the member's value as JSON. False if it is absent.
bool AppendWireMember(std::string& out, const Schema& schema, std::string_view message, std::string_view name) {
  const Schema::Member& holder = *schema.Holder(name);
  const wire::Field field = wire::Find(message, holder.number);
  if (field.number == 0) return false;
  if (holder.shown == Schema::Shown::kInline) return AppendWireMember(out, *holder.schema, field.bytes, name);
  AppendWireScalar(out, *holder.schema, field);
  return true;
}

// `append_value` writes a key's value, or returns false if the element has none.
template <typename AppendValue>
void AppendListKeys(std::string& out, const Schema& list, AppendValue append_value) {
  out += '{';
  for (const Schema::Key& key : list.keys) {
    const size_t start = out.size();
    if (out.back() != '{') out += ',';
    AppendJsonString(out, key.name);
    out += ':';
    if (append_value(key.name)) continue;
    if (key.fallback.is_null()) {
      out.resize(start);
    } else {
      out += JsonText(key.fallback);
    }
  }
  out += '}';
}

// Lists the parts of values. What it returns lasts as long as it does.
class FieldLister {
 public:
  explicit FieldLister(FieldScope scope) : scope_(scope) {}

  // In the order of their steps. None for no node, or for one that is owned whole. Members that the
  // `other` message has just the same are left out.
  FieldChildren Children(const FieldNode* node, FieldLevel level, const FieldNode* other = nullptr) {
    FieldChildren children(&arena_);
    if (node == nullptr || !node->granular()) return children;
    children.reserve(8);
    if (node->json != nullptr) {
      ListJson(*node->schema, *node->json, children);
    } else if (node->schema->repeated()) {
      ListRepeated(*node->schema, node->bytes, children);
    } else {
      ListMembers(*node->schema, node->bytes, other != nullptr ? std::optional(other->bytes) : std::nullopt, children);
    }
    if (level != FieldLevel::kDeeper) {
      std::erase_if(children, [&](const FieldChild& child) { return !InScope(scope_, level, child.step); });
    }
    uint32_t position = 0;
    for (FieldChild& child : children) child.position = position++;
    std::sort(children.begin(), children.end(), [](const FieldChild& a, const FieldChild& b) {
      const int order = CompareFieldSteps(a.step, b.step);
      return order != 0 ? order < 0 : a.position < b.position;
    });
    return children;
  }

 private:
  std::string_view Keep(std::string_view prefix, std::string_view text) {
    char* const start = static_cast<char*>(arena_.allocate(prefix.size() + text.size(), 1));
    CopyBytes(text, CopyBytes(prefix, start));
    return {start, prefix.size() + text.size()};
  }

  std::string_view KeepStep(std::string_view prefix, std::string_view name) {
    quoted_.clear();
    AppendJsonString(quoted_, name);
    return Keep(prefix, std::string_view(quoted_).substr(1, quoted_.size() - 2));
  }

  void ListJson(const Schema& schema, const Json& value, FieldChildren& children) {
    if (value.is_array()) {
      for (const Json& element : value.get_array()) {
        const Schema* shape = schema.keys.empty() ? Schema::Scalar().get() : schema.element.get();
        children.push_back({Keep("", ElementStep(schema, element)), {shape, &element}});
      }
      return;
    }
    for (const auto& member : value.get_object()) {
      const Schema::Member* named = schema.Find(member.key());
      const Schema* shape = named != nullptr ? named->schema.get() : MemberSchema(schema, member.key());
      const FieldNode node = {.schema = shape != nullptr ? shape : Schema::Any().get(),
                              .json = &member.value(),
                              .null = member.value().is_null()};
      children.push_back({KeepStep("f:", member.key()), node, 0, named != nullptr, shape != nullptr});
    }
  }

  // The members that JSON would show.
  void ListMembers(const Schema& schema, std::string_view message, std::optional<std::string_view> other,
                   FieldChildren& children) {
    wire::Cursor own(message);
    wire::Cursor others(other.value_or(""));
    for (const Schema::Member& member : schema.members) {
      const std::string_view run = own.TakeRun(member.number);
      if (run.empty() && (member.shown == Schema::Shown::kIfSet || member.shown == Schema::Shown::kIfNonzero)) continue;
      if (other && run == others.TakeRun(member.number)) continue;
      FieldNode node = {
          .schema = member.schema.get(), .bytes = run, .null = run.empty() && member.shown == Schema::Shown::kOrNull};
      if (!node.schema->repeated()) {
        const wire::Field field = wire::Find(run, member.number);
        node.bytes = field.bytes;
        node.integer = field.integer;
      }
      if (member.shown == Schema::Shown::kInline) {
        ListMembers(*node.schema, node.bytes, std::nullopt, children);
      } else {
        children.push_back({Keep("f:", member.name), node});
      }
    }
  }

  void ListRepeated(const Schema& schema, std::string_view run, FieldChildren& children) {
    const Schema& element = *schema.element;
    wire::Reader reader(run);
    for (wire::Field field; reader.Next(field);) {
      if (schema.kind == Schema::Kind::kObject) {
        const wire::Field value = wire::Find(field.bytes, 2);
        children.push_back(
            {KeepStep("f:", wire::Find(field.bytes, 1).bytes), {&element, nullptr, value.bytes, value.integer}});
        continue;
      }
      key_.clear();
      if (schema.keys.empty()) {
        AppendWireScalar(key_, element, field);
      } else {
        AppendListKeys(key_, schema,
                       [&](std::string_view name) { return AppendWireMember(key_, element, field.bytes, name); });
      }
      children.push_back(
          {KeepStep(schema.keys.empty() ? "v:" : "k:", key_), {&element, nullptr, field.bytes, field.integer}});
    }
  }

  FieldScope scope_;
  char scratch_[16384];
  std::pmr::monotonic_buffer_resource arena_{scratch_, sizeof scratch_};
  std::string key_;
  std::string quoted_;
};

class FieldComparer {
 public:
  explicit FieldComparer(FieldScope scope) : lister_(scope) {}

  FieldChanges Compare(const FieldNode& before, const FieldNode& after) {
    Parts(&before, &after, FieldLevel::kRoot);
    return {changed_.Finish(), removed_.Finish()};
  }

 private:
  // The children that share a step: one, but for a list that repeats a key.
  using Group = std::span<const FieldChild>;

  static Group TakeGroup(Group& rest, std::string_view step) {
    size_t count = 0;
    while (count < rest.size() && rest[count].step == step) ++count;
    return std::exchange(rest, rest.subspan(count)).first(count);
  }

  void Parts(const FieldNode* before, const FieldNode* after, FieldLevel level) {
    const FieldChildren old_children = lister_.Children(before, level, after);
    const FieldChildren new_children = lister_.Children(after, level, before);
    for (Group old_rest = old_children, new_rest = new_children; !old_rest.empty() || !new_rest.empty();) {
      const bool old_first =
          new_rest.empty() || (!old_rest.empty() && CompareFieldSteps(old_rest[0].step, new_rest[0].step) < 0);
      const std::string_view step = old_first ? old_rest[0].step : new_rest[0].step;
      const Group old_group = TakeGroup(old_rest, step);
      const Group new_group = TakeGroup(new_rest, step);
      if (!std::ranges::equal(old_group, new_group, std::equal_to(), &FieldChild::node, &FieldChild::node)) {
        Differing(step, old_group, new_group, LevelBelow(level, step));
      }
    }
  }

  // Duplicates are owned together and whole, as one field that has nothing to do with a single element of that key.
  void Differing(std::string_view step, Group old_group, Group new_group, FieldLevel level) {
    const FieldNode* before = old_group.size() == 1 ? &old_group[0].node : nullptr;
    const FieldNode* after = new_group.size() == 1 ? &new_group[0].node : nullptr;
    if (old_group.empty()) return OneSided(changed_, step, after, level);
    if (new_group.empty()) return OneSided(removed_, step, before, level);
    if (before == nullptr || after == nullptr) {
      if (before != after) OneSided(removed_, step, before, level);
      return OneSided(changed_, step, after, level);
    }
    if (!before->granular() && !after->granular()) return changed_.Add(step);
    const bool retyped = (!before->granular() && !before->null) || (!after->granular() && !after->null);
    const auto in_changed = changed_.Enter(step, retyped && level != FieldLevel::kMetadata);
    const auto in_removed = removed_.Enter(step, false);
    Parts(before, after, level);
    removed_.Leave(in_removed);
    changed_.Leave(in_changed);
  }

  void OneSided(FieldSetWriter& out, std::string_view step, const FieldNode* node, FieldLevel level) {
    if (level == FieldLevel::kDeeper && (node == nullptr || !node->granular())) return out.Add(step);
    const auto entered = out.Enter(step, level != FieldLevel::kMetadata);
    const FieldChildren children = lister_.Children(node, level);
    for (Group rest = children; !rest.empty();) {
      const Group group = TakeGroup(rest, rest[0].step);
      OneSided(out, group[0].step, group.size() == 1 ? &group[0].node : nullptr, FieldLevel::kDeeper);
    }
    out.Leave(entered);
  }

  FieldLister lister_;
  FieldSetWriter changed_;
  FieldSetWriter removed_;
};

// A named object or list that has parts is not claimed itself, so that it goes when the last of them does.
bool ClaimedItself(const FieldChild& child) {
  const Json& value = *child.node.json;
  return !child.named || !child.node.granular() || (value.is_object() && value.get_object().empty());
}

// An error's message starts with the rest of the path, to which each caller adds its step.
Result<> ClaimFields(FieldLister& lister, const FieldNode& node, FieldLevel level, FieldSetWriter& out) {
  std::string_view previous;
  for (const FieldChild& child : lister.Children(&node, level)) {
    const FieldLevel below = LevelBelow(level, child.step);
    if (child.step == "k:{}") return Fail(Reason::kBadRequest, ": an element omits the list's key fields");
    if (std::exchange(previous, child.step) == child.step) {
      return Fail(Reason::kBadRequest, ": duplicate entries for key {}", DescribeFieldStep(child.step));
    }
    const auto entered = out.Enter(child.step, below != FieldLevel::kMetadata && ClaimedItself(child));
    const Result<> claimed = child.allowed ? ClaimFields(lister, child.node, below, out)
                                           : Fail(Reason::kBadRequest, ": field not declared in schema");
    if (!claimed.ok()) return Fail(Reason::kBadRequest, "{}{}", DescribeFieldStep(child.step), claimed.error().message);
    out.Leave(entered);
  }
  return {};
}

}  // namespace

bool IsGranular(const Schema& schema, const Json& value) {
  if (schema.atomic) return false;
  if (schema.kind == Schema::Kind::kList) return value.is_array();
  return value.is_object() && (schema.kind == Schema::Kind::kObject || schema.kind == Schema::Kind::kAny);
}

const Schema* MemberSchema(const Schema& object, std::string_view name) {
  if (object.kind == Schema::Kind::kAny) return &object;
  const Schema::Member* member = object.Find(name);
  return member != nullptr ? member->schema.get() : object.element.get();
}

std::string ElementStep(const Schema& list, const Json& element) {
  if (list.keys.empty()) return FieldStep('v', SortedJsonText(element));
  std::string keys;
  AppendListKeys(keys, list, [&](std::string_view name) {
    const Json* value = element.is_object() ? element.get_object().if_contains(name) : nullptr;
    if (value == nullptr || value->is_null()) return false;
    keys += SortedJsonText(*value);
    return true;
  });
  return FieldStep('k', keys);
}

SchemaPtr RootSchemaOf(const Type& type) {
  if (!type.unstructured()) return {SchemaPtr(), &SchemaOf(*type.prototype)};
  const Schema& custom = type.custom_schema ? *type.custom_schema : *Schema::Any();
  auto root = std::make_shared<Schema>();
  root->kind = Schema::Kind::kObject;
  root->element = custom.kind == Schema::Kind::kObject ? custom.element : Schema::Any();
  root->Add("metadata", Schema::Metadata());
  for (const Schema::Member& member : custom.members) {
    if (member.name != "metadata") root->Add(member);
  }
  return root;
}

FieldChanges CompareFields(const Schema& root, const Json& before, const Json& after, FieldScope scope) {
  return FieldComparer(scope).Compare({&root, &before}, {&root, &after});
}

FieldChanges CompareFields(const Type& type, std::string_view before, std::string_view after, FieldScope scope) {
  const Schema& schema = SchemaOf(*type.prototype);
  if (!type.unstructured()) return FieldComparer(scope).Compare({&schema, nullptr, before}, {&schema, nullptr, after});
  FieldChanges changes = FieldComparer(scope).Compare({&schema, nullptr, wire::Find(before, 1).whole},
                                                      {&schema, nullptr, wire::Find(after, 1).whole});
  const std::string_view old_content = wire::Find(before, 2).bytes;
  const std::string_view new_content = wire::Find(after, 2).bytes;
  if (old_content == new_content) return changes;
  const auto parse = [](std::string_view content) { return ParseJson(content.empty() ? "{}" : content).value(); };
  const FieldChanges more = CompareFields(*RootSchemaOf(type), parse(old_content), parse(new_content), scope);
  return {FieldSet(changes.changed).Union(more.changed), FieldSet(changes.removed).Union(more.removed)};
}

Result<std::string> ConfiguredFields(const Schema& root, const Json& configuration, FieldScope scope) {
  FieldLister lister(scope);
  FieldSetWriter out;
  SKIFF_TRY(ClaimFields(lister, {&root, &configuration}, FieldLevel::kRoot, out));
  return out.Finish();
}

}  // namespace skiff::api
