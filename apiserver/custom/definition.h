#pragma once

#include <string_view>

#include "api/defined_resources.h"
#include "api/resource.h"
#include "apiserver/custom/schema.h"

// What several parts need to know of a CustomResourceDefinition. `content` is all of one but its metadata.
namespace skiff::apiserver {

inline constexpr std::string_view kDefinitions = "customresourcedefinitions.apiextensions.k8s.io";
// Keeps a deleted definition until its objects have gone.
inline constexpr std::string_view kCleanupFinalizer = "customresourcecleanup.apiextensions.k8s.io";
inline constexpr std::string_view kApprovalAnnotation = "api-approved.kubernetes.io";

const api::Resource& DefinitionResource();

// Whether only the Kubernetes project should define things in it.
bool IsProtectedGroup(std::string_view group);

using api::HasTrueCondition;
using api::VersionPrecedes;

inline bool IsEstablished(const api::Json& content) { return HasTrueCondition(content, "Established"); }

// Of an entry of spec.versions, whose mistakes have been reported already.
StructuralSchema StructureOfVersion(const api::Json& version);

}  // namespace skiff::apiserver
