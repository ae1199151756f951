#include "api/testing/random_values.h"

#include <set>

#include "api/managed/field_walk.h"

namespace skiff::api {
namespace {

boost::json::string_view PickOne(Random& random, std::initializer_list<std::string_view> choices) {
  return choices.begin()[random.Below(choices.size())];
}

boost::json::string_view RandomWord(Random& random) {
  if (random.Below(4) != 0) return PickOne(random, {"a", "b", "a-b", "c"});
  return PickOne(random,
                 {"", "a\"", "a\\", "a/~", "x\ny\n", "\x01", "é😀", "yes", "0644", "null", " {a: b}", ".", "<<"});
}

Json RandomListOf(const Schema& list, Random& random) {
  JsonArray elements;
  std::set<std::string> steps;
  for (uint64_t count = random.Below(4); count > 0; --count) {
    Json element = RandomValueOf(*list.element, random);
    for (const Schema::Key& key : list.keys) {
      element.as_object()[key.name] = list.element->Find(key.name)->schema->kind == Schema::Kind::kString
                                          ? Json(PickOne(random, {"a", "b", "a-b", "a\"", "TCP"}))
                                          : Json(random.Below(3) + 1);
    }
    if (list.atomic || steps.insert(ElementStep(list, element)).second) elements.push_back(std::move(element));
  }
  return elements;
}

void AddRandomMembers(const Schema& schema, Random& random, JsonObject& object) {
  for (const Schema::Member& member : schema.members) {
    const bool leads_to_much = member.name == "spec" || member.name == "template" || member.name == "containers";
    if (member.shown == Schema::Shown::kInline) {
      AddRandomMembers(*member.schema, random, object);
    } else if (member.name != "managedFields" && (leads_to_much || random.Below(2 + schema.members.size() / 4) == 0)) {
      object[member.name] = RandomValueOf(*member.schema, random);
    }
  }
  for (uint64_t count = schema.element ? random.Below(3) : 0; count > 0; --count) {
    object[RandomWord(random)] = RandomValueOf(*schema.element, random);
  }
}

}  // namespace

Json RandomJson(Random& random, int depth) {
  const uint64_t choice = random.Below(depth > 0 ? 10 : 5);
  if (choice == 0) return nullptr;
  if (choice == 1) return random.Below(2) == 0;
  if (choice == 2) return static_cast<int64_t>(random.Next()) >> random.Below(64);
  if (choice == 3) return (static_cast<double>(random.Below(1 << 30)) + 0.5) / 1009e3;
  if (choice == 4) return RandomWord(random);
  JsonArray array;
  JsonObject object;
  for (uint64_t count = random.Below(4); count > 0; --count) {
    (choice == 5 ? array.emplace_back(nullptr) : object[RandomWord(random)]) = RandomJson(random, depth - 1);
  }
  return choice == 5 ? Json(std::move(array)) : Json(std::move(object));
}

Json RandomValueOf(const Schema& schema, Random& random) {
  switch (schema.kind) {
    case Schema::Kind::kBool:
      return random.Below(2) == 0;
    case Schema::Kind::kInt32:
    case Schema::Kind::kInt64:
      return static_cast<int64_t>(random.Below(4)) - 1;
    case Schema::Kind::kString:
      return RandomWord(random);
    case Schema::Kind::kBytes:
      return PickOne(random, {"", "YQ==", "/w=="});
    case Schema::Kind::kMicroTime:
      return PickOne(
          random, {"1970-01-01T00:00:00.000000Z", "2024-02-29T23:59:59.123456+02:00", "0001-01-01T00:00:00.000000Z"});
    case Schema::Kind::kTime:
      return PickOne(random, {"1970-01-01T00:00:00Z", "2024-02-29T23:59:59.123456+02:00", "0001-01-01T00:00:00Z"});
    case Schema::Kind::kQuantity:
      return PickOne(random, {"0", "0.5", "1Gi", "1e3"});
    case Schema::Kind::kIntOrString:
      return random.Below(2) == 0 ? Json(random.Below(2)) : Json(RandomWord(random));
    case Schema::Kind::kList:
      return RandomListOf(schema, random);
    case Schema::Kind::kBareList:
      return RandomListOf(*schema.members[0].schema, random);
    case Schema::Kind::kObject: {
      JsonObject object;
      AddRandomMembers(schema, random, object);
      return object;
    }
    default:
      return RandomJson(random, 2);
  }
}

Json RandomObjectOf(const Type& type, Random& random) {
  Json value = RandomValueOf(*RootSchemaOf(type), random);
  JsonObject& object = value.as_object();
  object["apiVersion"] = type.api_version;
  object["kind"] = type.kind;
  object.emplace("metadata", JsonObject());
  object["metadata"].as_object()["name"] = "a";
  return value;
}

std::string Damaged(std::string text, Random& random) {
  for (uint64_t count = 1 + random.Below(3); count > 0 && !text.empty(); --count) {
    const size_t at = random.Below(text.size());
    const uint64_t how = random.Below(3);
    if (how == 0) text[at] = static_cast<char>(random.Next());
    if (how == 1) text.erase(at, 1 + random.Below(4));
    if (how == 2) text.insert(at, text.substr(random.Below(text.size()), 1 + random.Below(8)));
  }
  return text;
}

}  // namespace skiff::api
