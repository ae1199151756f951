#include "api/schema.h"

#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "base/text.h"
#include "proto/meta/v1/meta.pb.h"
#include "proto/options.pb.h"

namespace skiff::api {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// Most names differ in length, which is quicker to see.
bool ShortestFirst(const std::pair<std::string, uint32_t>& holder, std::string_view name) {
  return holder.first.size() != name.size() ? holder.first.size() < name.size() : holder.first < name;
}

std::shared_ptr<Schema> NewSchema(Schema::Kind kind) {
  auto schema = std::make_shared<Schema>();
  schema->kind = kind;
  return schema;
}

Schema::Kind KindOfMessage(std::string_view name) {
  using enum Schema::Kind;
  constexpr std::pair<std::string_view, Schema::Kind> kSpecial[] = {{"skiff.meta.v1.Time", kTime},
                                                                    {"skiff.meta.v1.MicroTime", kMicroTime},
                                                                    {"skiff.meta.v1.Quantity", kQuantity},
                                                                    {"skiff.meta.v1.IntOrString", kIntOrString},
                                                                    {"skiff.meta.v1.RawExtension", kRawJson},
                                                                    {"skiff.meta.v1.FieldsV1", kFieldSet},
                                                                    {"skiff.authentication.v1.ExtraValue", kBareList}};
  for (const auto& [special, kind] : kSpecial) {
    if (special == name) return kind;
  }
  return kObject;
}

Schema::Kind KindOfScalar(const FieldDescriptor& field) {
  switch (field.type()) {
    case FieldDescriptor::TYPE_BOOL:
      return Schema::Kind::kBool;
    case FieldDescriptor::TYPE_ENUM:
    case FieldDescriptor::TYPE_INT32:
      return Schema::Kind::kInt32;
    case FieldDescriptor::TYPE_INT64:
      return Schema::Kind::kInt64;
    case FieldDescriptor::TYPE_STRING:
      return Schema::Kind::kString;
    case FieldDescriptor::TYPE_BYTES:
      return Schema::Kind::kBytes;
    default:
      Fatal(fmt::format("the codec has no form for the type of {}", field.full_name()));
  }
}

Schema::Shown ShownOf(const FieldDescriptor& field) {
  switch (field.options().GetExtension(opt::json)) {
    case opt::ALWAYS:
      return Schema::Shown::kAlways;
    case opt::OR_NULL:
      return Schema::Shown::kOrNull;
    case opt::INLINE:
      return Schema::Shown::kInline;
    case opt::NONZERO:
      return Schema::Shown::kIfNonzero;
    default:
      return field.has_presence() ? Schema::Shown::kIfSet : Schema::Shown::kIfNonzero;
  }
}

std::vector<Schema::Key> ListKeysOf(const FieldDescriptor& list) {
  std::vector<Schema::Key> keys;
  for (const std::string_view name : Split(list.options().GetExtension(opt::list_keys), ',')) {
    Schema::Key& key = keys.emplace_back(Schema::Key{std::string(name)});
    for (int index = 0; index < list.message_type()->field_count(); ++index) {
      const FieldDescriptor& field = *list.message_type()->field(index);
      if (field.json_name() != name) continue;
      if (field.options().HasExtension(opt::key_default)) {
        key.fallback = field.options().GetExtension(opt::key_default);
      } else if (!field.has_presence()) {
        key.fallback = field.type() == FieldDescriptor::TYPE_STRING ? Json("") : Json(0);
      }
    }
  }
  std::ranges::sort(keys, {}, &Schema::Key::name);
  return keys;
}

class MessageSchemas {
 public:
  static SchemaPtr& Get(const Descriptor& message) {
    static auto* const schemas = new MessageSchemas;
    const std::lock_guard lock(schemas->mutex_);
    return schemas->OfMessage(message, false);
  }

 private:
  SchemaPtr& OfMessage(const Descriptor& message, bool atomic) {
    SchemaPtr& known = messages_[{&message, atomic}];
    if (known) return known;
    const std::shared_ptr<Schema> schema = NewSchema(KindOfMessage(message.full_name()));
    known = schema;
    schema->atomic = atomic;
    schema->message_name = message.full_name();
    // As a StatefulSet's volumeClaimTemplates do.
    if (message.full_name() == "skiff.core.v1.PersistentVolumeClaim") schema->core_kind = message.name();
    std::map<int, const FieldDescriptor*> fields;
    for (int index = 0; index < message.field_count(); ++index) {
      fields[message.field(index)->number()] = message.field(index);
    }
    schema->members.reserve(fields.size());
    for (const auto& [number, field] : fields) schema->Add(MemberFor(*field));
    return known;
  }

  Schema::Member MemberFor(const FieldDescriptor& field) {
    const opt::Patch patch = field.options().GetExtension(opt::patch);
    return {.name = std::string(field.json_name()),
            .schema = OfField(field),
            .number = static_cast<uint32_t>(field.number()),
            .shown = ShownOf(field),
            .required = field.options().GetExtension(opt::required),
            .retains_keys = patch == opt::RETAIN_KEYS,
            .replaced_by_patch = patch == opt::REPLACE};
  }

  SchemaPtr OfField(const FieldDescriptor& field) {
    const opt::Apply apply = field.options().GetExtension(opt::apply);
    if (!field.is_repeated()) return OfValue(field, apply == opt::ATOMIC);
    const std::shared_ptr<Schema> schema = NewSchema(field.is_map() ? Schema::Kind::kObject : Schema::Kind::kList);
    if (field.is_map()) {
      schema->element = OfValue(*field.message_type()->map_value(), false);
      schema->atomic = apply == opt::ATOMIC;
      return schema;
    }
    schema->element = OfValue(field, apply == opt::ATOMIC_ITEMS);
    schema->keys = ListKeysOf(field);
    schema->atomic = schema->keys.empty() && apply != opt::SET;
    schema->merge_key = field.options().GetExtension(opt::merge_key);
    schema->merged_by_patch = !schema->merge_key.empty() || field.options().GetExtension(opt::patch) == opt::MERGE;
    return schema;
  }

  SchemaPtr OfValue(const FieldDescriptor& field, bool atomic) {
    if (field.message_type() != nullptr) return OfMessage(*field.message_type(), atomic);
    SchemaPtr& known = scalars_[KindOfScalar(field)];
    if (!known) known = NewSchema(KindOfScalar(field));
    return known;
  }

  std::mutex mutex_;
  std::map<std::pair<const Descriptor*, bool>, SchemaPtr> messages_;
  std::map<Schema::Kind, SchemaPtr> scalars_;
};

}  // namespace

const SchemaPtr& Schema::Any() {
  static const auto* const schema = new SchemaPtr(NewSchema(Kind::kAny));
  return *schema;
}

const SchemaPtr& Schema::Scalar() {
  static const auto* const schema = new SchemaPtr(NewSchema(Kind::kScalar));
  return *schema;
}

const SchemaPtr& Schema::Metadata() {
  static const SchemaPtr& schema = MessageSchemas::Get(*meta::v1::ObjectMeta::descriptor());
  return schema;
}

void Schema::Add(Member member) {
  const auto hold = [&](const std::string& name) {
    const auto place = std::lower_bound(holders.begin(), holders.end(), name, ShortestFirst);
    holders.emplace(place, name, static_cast<uint32_t>(members.size()));
  };
  if (member.shown == Shown::kInline) {
    for (const auto& [name, index] : member.schema->holders) hold(name);
  } else {
    hold(member.name);
  }
  members.push_back(std::move(member));
}

const Schema::Member* Schema::Holder(std::string_view name) const {
  const auto found = std::lower_bound(holders.begin(), holders.end(), name, ShortestFirst);
  return found != holders.end() && found->first == name ? &members[found->second] : nullptr;
}

const Schema::Member* Schema::Find(std::string_view name) const {
  const Member* holder = Holder(name);
  return holder != nullptr && holder->shown == Shown::kInline ? holder->schema->Find(name) : holder;
}

const Schema::Member* Schema::Numbered(uint32_t number) const {
  if (number - 1 < members.size() && members[number - 1].number == number) return &members[number - 1];
  const auto found = std::ranges::lower_bound(members, number, {}, &Member::number);
  return found != members.end() && found->number == number ? &*found : nullptr;
}

const Schema& SchemaOf(const Message& prototype) { return *MessageSchemas::Get(*prototype.GetDescriptor()); }

}  // namespace skiff::api
