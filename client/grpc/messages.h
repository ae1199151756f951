#pragma once

#include <string_view>

#include "api/resource.h"
#include "base/result.h"
#include "client/request.h"
#include "proto/rpc/objects.pb.h"

// The Objects service's messages, to and from the client interface's types. Each pair is an inverse.
namespace skiff::rpc {

// Which method of Objects carries the request.
std::string_view MethodFor(const client::Request& request);

// Asks for protobuf. Whom to impersonate goes in the metadata instead.
v1::ObjectRequest ToMessage(client::Request request);
// kNotImplemented if `method` is none of the verbs.
Result<client::Request> FromMessage(std::string_view method, v1::ObjectRequest message);

enum class ObjectForm { kProtobuf, kJson };

v1::ObjectReply ToMessage(const client::Response& response, ObjectForm form);
client::Response FromMessage(v1::ObjectReply message);

// As JSON if there is a type to read it by.
v1::ObjectEvent ToMessage(const client::WatchEvent& event, const api::Type* json_type);
client::WatchEvent FromMessage(v1::ObjectEvent message);

v1::Discovery::Resource ToMessage(const api::Resource& resource);
api::Resource FromMessage(const v1::Discovery::Resource& message);

v1::LogRequest ToMessage(const client::LogOptions& options);
client::LogOptions FromMessage(const v1::LogRequest& message);

}  // namespace skiff::rpc
