#pragma once

#include <string>

#include "api/selector/selector.h"
#include "apiserver/registry/strategy.h"
#include "client/request.h"

namespace skiff::apiserver {

// Which stored objects a list or watch is about.
struct Selection {
  std::string prefix;
  api::LabelSelector labels;
  api::FieldSelector fields;
  std::vector<storage::IndexQuery> queries;  // What the store can tell of the selectors.

  static Result<Selection> Of(const client::Request& request, const api::Resource& resource);
  static Selection Of(const api::Resource& resource, std::string_view namespace_name, api::LabelSelector labels,
                      api::FieldSelector fields);

  bool everything() const { return labels.empty() && fields.empty(); }
  bool Accepts(const Kind& kind, const Bytes& stored) const;
  // For a resource that is served as it is stored.
  std::vector<Bytes> Read(const storage::Store& store) const;
};

// A resourceVersion parameter as a revision. 0 if it is empty.
Result<storage::Revision> ParseRevision(std::string_view resource_version);

// Kubernetes' answer where a read asks for a revision that the store has not reached.
Result<> CheckReached(const storage::Store& store, storage::Revision revision);

Error InvalidListOption(std::string field, std::string_view why);

}  // namespace skiff::apiserver
