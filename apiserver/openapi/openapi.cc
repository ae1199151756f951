#include "apiserver/openapi/openapi.h"

#include "apiserver/openapi/documents.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

constexpr char kOpenApiV2Path[] = "/openapi/v2";
constexpr char kOpenApiIndexPath[] = "/openapi/v3";

std::string HashOfKinds(const Kinds& kinds) {
  std::string facts;
  for (const KindPtr& kind : kinds) {
    const api::Resource& resource = kind->resource;
    facts += fmt::format("{} {} {} {} {}\n", resource.id.name, resource.type.kind, resource.namespaced,
                         resource.subresources.size(), api::JsonText(kind->openapi_schema));
  }
  return fmt::format("{:016X}", Fingerprint(facts));
}

// Clients revalidate by the tag, since another build of skiff may say something else under the same URL.
net::HttpResponse TaggedJson(const net::HttpRequest& request, const std::string& text) {
  const std::string tag = fmt::format("\"{:016X}\"", Fingerprint(text));
  net::Fields headers = {{"Content-Type", "application/json"}, {"Cache-Control", "no-cache, private"}, {"ETag", tag}};
  if (net::Header(request.headers, "If-None-Match") == tag) return {304, std::move(headers)};
  return {200, std::move(headers), text};
}

}  // namespace

std::optional<net::HttpResponse> OpenApi::Serve(const net::HttpRequest& request) {
  if (!request.path.starts_with("/openapi/")) return std::nullopt;
  std::string path = request.path;
  if (path.ends_with('/')) path.pop_back();
  // kubectl wants this form only to check a List's items on its own side. With an empty one it leaves that to skiff.
  if (path == kOpenApiV2Path && net::Header(request.headers, "Accept").find("protobuf") != std::string_view::npos) {
    return net::HttpResponse{200, {{"Content-Type", "application/com.github.proto-openapi.spec.v2.v1.0+protobuf"}}};
  }
  const std::lock_guard lock(mutex_);
  Refresh();
  const auto found = pages_.find(path);
  if (found == pages_.end()) return std::nullopt;
  Page& page = found->second;
  if (page.text.empty()) {
    page.text = api::JsonText(path == kOpenApiV2Path ? OpenApiV2Document(page.kinds) : OpenApiV3Document(page.kinds));
  }
  return TaggedJson(request, page.text);
}

void OpenApi::Refresh() {
  std::shared_ptr<const Kinds> custom = catalog_.custom();
  if (!pages_.empty() && custom == custom_) return;
  custom_ = std::move(custom);

  const Kinds all = catalog_.All();
  std::map<std::string, Page> pages;
  for (const KindPtr& kind : all) pages[kOpenApiIndexPath + GroupVersionPath(kind->resource.id)].kinds.push_back(kind);
  api::JsonObject index;
  for (auto& [path, page] : pages) {
    const auto old = pages_.find(path);
    if (old != pages_.end() && old->second.kinds == page.kinds) {
      page = std::move(old->second);
    } else {
      page.hash = HashOfKinds(page.kinds);
    }
    index[path.substr(sizeof kOpenApiIndexPath)] = api::JsonObject{{"serverRelativeURL", path + "?hash=" + page.hash}};
  }
  pages[kOpenApiIndexPath].text = api::JsonText(api::JsonObject{{"paths", std::move(index)}});
  pages[kOpenApiV2Path].kinds = all;
  pages_ = std::move(pages);
}

}  // namespace skiff::apiserver
