#include "api/codec/from_json.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <boost/json/monotonic_resource.hpp>

#include "api/codec.h"
#include "api/codec/canonical_writer.h"
#include "api/quantity.h"
#include "api/text/file_encoding.h"
#include "api/text/json_parser.h"
#include "api/text/yaml.h"
#include "base/text.h"

namespace skiff::api {
namespace {

// Whether 2.0 will do for an integer. In a JSON body it won't; patches and YAML pass through floats on Kubernetes.
enum class WholeFloats { kRefused, kAccepted };

// Of a time that is known to be RFC 3339.
bool HasSixDecimals(std::string_view time) {
  const size_t point = time.find('.');
  return point != std::string_view::npos && time.find_first_not_of("0123456789", point + 1) == point + 7;
}

// Whether Kubernetes tells this list's being empty from its being absent. No managers asks to forget them all, and no
// scaling policies is refused where absent ones are defaulted.
bool EmptinessMatters(const Schema& list, const FieldPath& path) {
  return list.element->message_name == "skiff.autoscaling.v2.HPAScalingPolicy" ||
         path.Text() == "metadata.managedFields";
}

class JsonDecoder {
 public:
  JsonDecoder(FieldWarnings* warnings, WholeFloats whole_floats) : warnings_(warnings), whole_floats_(whole_floats) {}

  Result<std::string> Decode(const Type& type, const Json& json) {
    const FieldPath root;
    if (!json.is_object()) return Mismatch(root, "an object", json);
    typed_ = !type.api_version.empty();
    if (typed_) {
      SKIFF_TRY(CheckTypeField(json.get_object(), root, "apiVersion", type.api_version));
      SKIFF_TRY(CheckTypeField(json.get_object(), root, "kind", type.kind));
    }
    SKIFF_TRY(type.unstructured() ? Unstructured(type, json.get_object(), root)
                                  : Members(SchemaOf(*type.prototype), json.get_object(), root, warnings_));
    return out_.Finish();
  }

 private:
  using Kind = Schema::Kind;
  using JsonMember = boost::json::key_value_pair;

  static Error Mismatch(const FieldPath& path, std::string_view expected, const Json& found) {
    return path.Refuse(fmt::format("expected {}, found {}", expected, DescribeJsonKind(found)));
  }

  static Result<> CheckTypeField(const JsonObject& object, const FieldPath& root, std::string_view key,
                                 std::string_view expected) {
    const Json* given = object.if_contains(key);
    if (given == nullptr) return {};
    const std::string_view text = SKIFF_TRY(TextOf(*given, root.Key(key)));
    if (text.empty() || text == expected) return {};
    return root.Key(key).Refuse(fmt::format("{} does not match the expected \"{}\"", JsonText(*given), expected));
  }

  // Null stands for a type's zero value, here and below.
  static Result<std::string_view> TextOf(const Json& value, const FieldPath& path) {
    if (value.is_null()) return std::string_view();
    if (!value.is_string()) return Mismatch(path, "a string", value);
    if (!IsUtf8(value.get_string())) return path.Refuse("the string is not valid UTF-8");
    return std::string_view(value.get_string());
  }

  template <typename Integer>
  Result<Integer> IntegerOf(const Json& value, const FieldPath& path) const {
    if (value.is_null()) return 0;
    if (!value.is_number()) return Mismatch(path, "an integer", value);
    boost::system::error_code inexact;
    const auto integer = value.to_number<Integer>(inexact);
    if (inexact) return path.Refuse(fmt::format("{} is not a {}-bit integer", JsonText(value), 8 * sizeof(Integer)));
    if (value.is_double() && whole_floats_ == WholeFloats::kRefused) {
      return path.Refuse("expected an integer, found a number with a fraction or an exponent");
    }
    return integer;
  }

  Result<> Unstructured(const Type& type, const JsonObject& object, const FieldPath& root) {
    boost::json::monotonic_resource arena;
    Json content(boost::json::object_kind, &arena);
    for (const JsonMember& member : object) {
      if (member.key() != "metadata") {
        content.get_object().emplace(member.key(), member.value());
      } else {
        SKIFF_TRY(Value(*Schema::Metadata(), 1, member.value(), root.Key("metadata"), Zero::kDropped));
      }
    }
    if (typed_) {
      content.get_object()["apiVersion"] = type.api_version;
      content.get_object()["kind"] = type.kind;
    }
    return Embedded(2, content, root, kMaxObjectDepth);
  }

  Result<> Embedded(uint32_t number, const Json& value, const FieldPath& path, int max_depth) {
    if (JsonDepth(value) > max_depth) return path.Refuse(fmt::format("nested more than {} levels deep", max_depth));
    const std::string text = SortedJsonText(value);
    if (!IsUtf8(text)) return path.Refuse("a string is not valid UTF-8");
    out_.Text(number, text, Zero::kDropped);
    return {};
  }

  // An inline member reads the same JSON object as its parent, which alone reports the `unknown` keys.
  Result<> Members(const Schema& schema, const JsonObject& object, const FieldPath& path, FieldWarnings* unknown) {
    const bool typed = path.at_root() ? typed_ : !schema.core_kind.empty();
    boost::container::small_vector<std::pair<const Schema::Member*, const Json*>, 24> given;
    for (const JsonMember& member : object) {
      if (const Schema::Member* holder = schema.Holder(member.key())) {
        if (!member.value().is_null()) given.emplace_back(holder, &member.value());
      } else if (!typed || (member.key() != "apiVersion" && member.key() != "kind")) {
        path.Key(member.key()).Warn(unknown, "unknown");
      }
    }
    std::sort(given.begin(), given.end());
    const Schema::Member* previous = nullptr;
    for (const auto& [member, value] : given) {
      if (std::exchange(previous, member) == member) continue;
      if (member->shown != Schema::Shown::kInline) {
        SKIFF_TRY(Value(*member->schema, member->number, *value, path.Key(member->name), ZeroOf(*member)));
        continue;
      }
      const auto opened = out_.Open(member->number);
      SKIFF_TRY(Members(*member->schema, object, path, nullptr));
      out_.Close(opened, Zero::kDropped);
    }
    return {};
  }

  Result<> Value(const Schema& schema, uint32_t number, const Json& value, const FieldPath& path, Zero zero) {
    if (schema.repeated()) {
      return schema.kind == Kind::kList ? List(schema, number, value, path) : Map(schema, number, value, path);
    }
    switch (schema.kind) {
      case Kind::kString:
        out_.Text(number, SKIFF_TRY(TextOf(value, path)), zero);
        return {};
      case Kind::kInt32:
        out_.Integer(number, SKIFF_TRY(IntegerOf<int32_t>(value, path)), zero);
        return {};
      case Kind::kInt64:
        out_.Integer(number, SKIFF_TRY(IntegerOf<int64_t>(value, path)), zero);
        return {};
      case Kind::kBool:
        if (!value.is_bool() && !value.is_null()) return Mismatch(path, "a boolean", value);
        out_.Integer(number, value.is_bool() && value.get_bool(), zero);
        return {};
      case Kind::kBytes: {
        const std::optional<std::string> bytes = DecodeBase64(SKIFF_TRY(TextOf(value, path)));
        if (!bytes) return path.Refuse("illegal base64 data");
        out_.Text(number, *bytes, zero);
        return {};
      }
      default:
        const auto opened = out_.Open(number);
        SKIFF_TRY(MessageFields(schema, value, path, zero));
        out_.Close(opened, zero);
        return {};
    }
  }

  Result<> MessageFields(const Schema& schema, const Json& value, const FieldPath& path, Zero zero) {
    if (schema.kind == Kind::kQuantity) return Quantity(value, path, zero);
    if (value.is_null()) return {};
    switch (schema.kind) {
      case Kind::kTime:
      case Kind::kMicroTime: {
        const std::string_view text = SKIFF_TRY(TextOf(value, path));
        const std::optional<Instant> instant = ParseRfc3339(text);
        if (schema.kind == Kind::kMicroTime && !(instant && HasSixDecimals(text))) {
          return path.Refuse("expected a time with six decimals, such as \"2006-01-02T15:04:05.000000Z\"");
        }
        if (!instant) return path.Refuse("expected a time such as \"2006-01-02T15:04:05Z\"");
        out_.TimeFields(schema.kind, *instant);
        return {};
      }
      case Kind::kIntOrString:
        if (value.is_string()) {
          out_.IntOrStringFields(SKIFF_TRY(TextOf(value, path)));
          return {};
        }
        if (!value.is_number()) return Mismatch(path, "an integer or a string", value);
        out_.IntOrStringFields(SKIFF_TRY(IntegerOf<int32_t>(value, path)));
        return {};
      case Kind::kRawJson:
      case Kind::kFieldSet:
        return Embedded(1, value, path, kMaxEmbeddedDepth);
      case Kind::kBareList:
        return List(*schema.members[0].schema, 1, value, path);
      default:
        if (!value.is_object()) return Mismatch(path, "an object", value);
        return Members(schema, value.get_object(), path, warnings_);
    }
  }

  Result<> Quantity(const Json& value, const FieldPath& path, Zero zero) {
    if (value.is_structured() || value.is_bool()) return Mismatch(path, "a quantity", value);
    const Result<std::string> canonical = value.is_string()
                                              ? CanonicalQuantity(Trim(value.get_string()))
                                              : CanonicalQuantity(value.is_null() ? "0" : JsonText(value));
    if (!canonical.ok()) return path.Refuse(canonical.error().message);
    out_.QuantityField(*canonical, zero);
    return {};
  }

  Result<> List(const Schema& schema, uint32_t number, const Json& value, const FieldPath& path) {
    if (!value.is_array()) return Mismatch(path, "a list", value);
    // Protobuf can say that a list is empty only as one empty entry.
    if (value.get_array().empty() && EmptinessMatters(schema, path)) out_.Text(number, "", Zero::kKept);
    size_t index = 0;
    for (const Json& element : value.get_array()) {
      SKIFF_TRY(Value(*schema.element, number, element, path.Index(index++), Zero::kKept));
    }
    return {};
  }

  Result<> Map(const Schema& schema, uint32_t number, const Json& value, const FieldPath& path) {
    if (!value.is_object()) return Mismatch(path, "an object", value);
    boost::container::small_vector<const JsonMember*, 16> entries;
    for (const JsonMember& entry : value.get_object()) entries.push_back(&entry);
    std::sort(entries.begin(), entries.end(), [](auto* a, auto* b) { return a->key() < b->key(); });
    for (const JsonMember* entry : entries) {
      if (!IsUtf8(entry->key())) return path.Refuse("a key is not valid UTF-8");
      const auto opened = out_.Open(number);
      out_.Text(1, entry->key(), Zero::kKept);
      SKIFF_TRY(Value(*schema.element, 2, entry->value(), path.Key(entry->key()), Zero::kKept));
      out_.Close(opened, Zero::kKept);
    }
    return {};
  }

  CanonicalWriter out_{1000};
  FieldWarnings* warnings_;
  WholeFloats whole_floats_;
  bool typed_ = false;
};

}  // namespace

Result<std::string> FromJson(const Type& type, const Json& json, FieldWarnings* warnings) {
  return JsonDecoder(warnings, WholeFloats::kAccepted).Decode(type, json);
}

Result<std::string> FromJsonBody(const Type& type, std::string_view body, FieldWarnings* warnings) {
  unsigned char scratch[8192];
  boost::json::monotonic_resource arena(scratch);
  Json json(&arena);
  SKIFF_TRY(JsonParser(body, {warnings}).ReadAll(json));
  return JsonDecoder(warnings, WholeFloats::kRefused).Decode(type, json);
}

Result<std::string> FromJsonText(const Type& type, std::string_view text, FieldWarnings* warnings) {
  std::string converted;
  return FromJsonBody(type, SKIFF_TRY(DecodeSavedText(text, converted)), warnings);
}

Result<std::string> FromYamlText(const Type& type, std::string_view text, FieldWarnings* warnings) {
  const Json json = SKIFF_TRY(ParseYaml(text, warnings));
  return FromJson(type, json, warnings);
}

}  // namespace skiff::api
