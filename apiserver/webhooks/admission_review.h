#pragma once

#include <string_view>

#include "api/json.h"
#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// CREATE, UPDATE or DELETE.
std::string_view AdmissionOperation(const Change& change);
// Empty for one that is admitted as an update of the object.
std::string_view AdmissionSubresource(const Change& change);
// Whether webhooks see a Scale or the like in place of the object.
bool IsAdmittedAsOtherKind(const Change& change);

// A change as one webhook is shown it: perhaps in another version, and for a subresource as a Scale or a Binding.
class VersionedAttributes {
 public:
  // `shown` is the kind that the change is to, or another that serves the same objects.
  VersionedAttributes(const Change& change, KindPtr own, KindPtr shown)
      : change_(change), own_(std::move(own)), shown_(std::move(shown)) {}

  // An AdmissionRequest, but for its uid.
  Result<api::JsonObject> Request() const;

  // Makes `object` what a webhook's edit of the request's object stands for, with defaults. Whether it differs.
  Result<bool> Adopt(const api::Json& edited, api::Message& object) const;

 private:
  const api::Type& TypeIn(const Kind& kind) const;
  Result<api::Json> Show(const api::Message* object) const;
  Result<> Replace(const api::Json& edited, api::Message& object) const;

  const Change& change_;
  const KindPtr own_;
  const KindPtr shown_;
};

}  // namespace skiff::apiserver
