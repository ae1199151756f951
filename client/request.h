#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/resource.h"
#include "base/bytes.h"
#include "proto/meta/v1/protocol.pb.h"

// What a client asks and what the server answers, apart from any transport.
namespace skiff::client {

enum class Verb { kGet, kList, kWatch, kCreate, kUpdate, kPatch, kDelete, kDeleteCollection };

// As RBAC spells it.
std::string_view VerbName(Verb verb);

enum class BodyFormat { kWire, kEnvelope, kJson, kYaml, kJsonPatch, kMergePatch, kStrategicPatch, kApply };

enum class FieldValidation { kWarn, kStrict, kIgnore };

struct Identity {
  std::string name;
  std::vector<std::string> groups;
  std::string uid;
  std::vector<std::pair<std::string, std::string>> extra;
};

// As the query parameters of the same names.
struct ListOptions {
  std::string label_selector;
  std::string field_selector;
  std::string resource_version;  // A get honours this too.
  std::string resource_version_match;
  int64_t limit = 0;
  std::string continue_token;
  bool allow_watch_bookmarks = false;
  std::optional<bool> send_initial_events;
};

// Watching this gives every stored object of every kind as one ordered stream, each in its stored form. A cache
// fed by it is always a true picture of the cluster at one revision.
inline const api::ResourceId kEverything{"*", "*", "*"};

struct Request {
  Verb verb = Verb::kGet;
  api::ResourceId resource;
  std::string namespace_name;  // Empty for a cluster-wide resource, or for all namespaces.
  std::string name;
  std::string subresource;

  BodyFormat format = BodyFormat::kWire;
  std::string body;

  bool dry_run = false;
  bool force = false;
  std::string field_manager;  // By default, the client's own name.
  FieldValidation field_validation = FieldValidation::kWarn;
  meta::v1::DeleteOptions delete_options;
  ListOptions list;

  std::string reason;    // Why, in words, for the history.
  Identity impersonate;  // Whom to act as, if anyone.
};

struct Response {
  int code = 200;
  api::Type type;  // Of the object, or of each item.
  Bytes object;    // Null for a list.
  std::vector<Bytes> items;
  std::string continue_token;
  std::optional<int64_t> remaining_items;
  // Of the list or object; after a removal, of the removal. A watcher that has reached it has seen the write.
  int64_t revision = 0;
  std::vector<std::string> warnings;
};

enum class EventType { kAdded, kModified, kDeleted, kBookmark };

// As a watch spells it, such as "ADDED".
std::string_view EventTypeName(EventType type);

struct WatchEvent {
  EventType type = EventType::kAdded;
  int64_t revision = 0;
  Bytes object;                      // Null for a bookmark.
  std::string stored_as;             // Which collection, when watching kEverything.
  bool ends_initial_events = false;  // A bookmark's.
};

struct LogOptions {
  std::string container;
  bool follow = false;
  bool previous = false;
  bool timestamps = false;
  std::optional<int64_t> tail_lines;
  std::optional<int64_t> since_seconds;
};

}  // namespace skiff::client
