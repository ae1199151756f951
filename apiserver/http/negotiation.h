#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "api/resource.h"
#include "base/clock.h"
#include "client/request.h"
#include "net/http/message.h"

namespace skiff::apiserver {

// Writes objects in the form that a client has asked for.
class NegotiatedSerializer {
 public:
  // The Accept header's best form that the resource can take. The resource must outlive the result.
  static Result<NegotiatedSerializer> Negotiate(const net::HttpRequest& http, const api::Resource& resource, bool watch,
                                                bool json_only = false);

  // JSON, for what has no resource.
  NegotiatedSerializer() = default;

  std::string ContentType(bool watch = false) const;

  std::string Object(const api::Type& type, std::string_view object, Time now) const;

  // Appends to `out`, which `drain` may empty between items so that a long list is never held whole.
  // Gives up if that returns false.
  void AppendList(std::string& out, const client::Response& list, Time now, const std::function<bool()>& drain) const;

  // One frame of a watch.
  void AppendEvent(std::string& out, const client::WatchEvent& event, Time now);
  // The same frame, of which watchers that are slow to read share one copy.
  Bytes SharedEvent(const client::WatchEvent& event, Time now);
  void AppendErrorEvent(std::string& out, const Error& error) const;

 private:
  enum class Encoding { kJson, kYaml, kProtobuf };
  enum class View { kWhole, kMetadata, kTable };

  bool Adopt(std::string_view media_range, bool watch, bool json_only);
  void AppendJsonItem(std::string& out, std::string_view object, Time now) const;
  std::string JsonListHead(const meta::v1::ListMeta& metadata, bool with_columns) const;
  std::string OneRowTable(std::string_view object, Time now, bool with_columns) const;
  void AppendProtobufList(std::string& out, const client::Response& list, const meta::v1::ListMeta& metadata,
                          const std::function<bool()>& drain) const;
  void AppendYamlList(std::string& out, const client::Response& list, const meta::v1::ListMeta& metadata, Time now,
                      const std::function<bool()>& drain) const;
  std::string Bookmark(const client::WatchEvent& event) const;
  void AppendFrame(std::string& out, std::string_view type, std::string_view object) const;

  const api::Resource* resource_ = nullptr;
  Encoding encoding_ = Encoding::kJson;
  View view_ = View::kWhole;
  std::string include_object_;  // What a table's rows carry: "None", "Object", or else the metadata.
  bool columns_sent_ = false;
};

net::HttpResponse ErrorResponse(const Error& error, const NegotiatedSerializer& serializer = {});

}  // namespace skiff::apiserver
