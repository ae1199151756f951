#include "apiserver/custom/conversion.h"

#include <utility>

#include "api/codec.h"
#include "apiserver/custom/content.h"

namespace skiff::apiserver {
namespace {

constexpr std::chrono::seconds kConversionTimeout(30);

Result<> AdoptConvertedMetadata(const meta::v1::ObjectMeta& converted, meta::v1::ObjectMeta& metadata) {
  if (converted.name() != metadata.name() || converted.namespace_() != metadata.namespace_() ||
      converted.uid() != metadata.uid()) {
    return Fail(Reason::kInternalError, "the converted object must have the same name, namespace and uid");
  }
  std::vector<Cause> causes;
  const FieldPath root(causes);
  ValidateLabels(converted.labels(), root("metadata.labels"));
  ValidateAnnotations(converted.annotations(), root("metadata.annotations"));
  if (!causes.empty()) return Fail(Reason::kInternalError, "{}: {}", causes[0].field, causes[0].message);
  *metadata.mutable_labels() = converted.labels();
  *metadata.mutable_annotations() = converted.annotations();
  return {};
}

}  // namespace

admissionregistration::v1::WebhookClientConfig ConversionClientConfig(const api::Json& client) {
  using admissionregistration::v1::WebhookClientConfig;
  const api::Type type{.prototype = &WebhookClientConfig::default_instance()};
  return api::Decode<WebhookClientConfig>(api::FromJson(type, client).value_or(""));
}

VersionConverter::VersionConverter(const Registry& registry, const api::Json& conversion) : registry_(registry) {
  if (api::TextAt(conversion, "strategy") != "Webhook") return;
  endpoint_ = std::make_unique<WebhookEndpoint>(ConversionClientConfig(JsonAt(conversion, "webhook.clientConfig")));
  review_version_ = PreferredReviewVersion(TextsAt(conversion, "webhook.conversionReviewVersions"));
}

Result<> VersionConverter::Convert(std::string_view api_version, meta::v1::ObjectMeta& metadata,
                                   api::Json& content) const {
  if (api::TextAt(content, "apiVersion") == api_version) return {};
  if (!endpoint_) {
    PlaceAt(content, "apiVersion") = api_version;
    return {};
  }
  const Result<> converted = AskWebhook(api_version, metadata, content);
  if (converted.ok()) return {};
  return Fail(Reason::kInternalError, "conversion webhook for {}, Kind={} failed: {}",
              api::TextAt(content, "apiVersion"), api::TextAt(content, "kind"), converted.error().message);
}

Result<> VersionConverter::AskWebhook(std::string_view api_version, meta::v1::ObjectMeta& metadata,
                                      api::Json& content) const {
  meta::v1::Unstructured object;
  *object.mutable_metadata() = metadata;
  SetContent(object, content);
  api::Type type{std::string(api::TextAt(content, "apiVersion")), std::string(api::TextAt(content, "kind")),
                 &meta::v1::Unstructured::default_instance()};
  api::JsonObject request{{"desiredAPIVersion", api_version}};
  request["objects"].emplace_array().push_back(api::ToJson(type, api::Encode(object)));
  const api::Json response = SKIFF_TRY(endpoint_->Review(registry_, "apiextensions.k8s.io/" + review_version_,
                                                         "ConversionReview", std::move(request), kConversionTimeout));
  if (api::TextAt(response, "result.status") != "Success") {
    const std::string_view why = api::TextAt(response, "result.message");
    return Fail(Reason::kInternalError, "{}", why.empty() ? "response.result.status was not 'Success'" : why);
  }
  const api::JsonArray& converted = api::ArrayAt(response, "convertedObjects");
  if (converted.size() != 1) return Fail(Reason::kInternalError, "returned {} objects, expected 1", converted.size());
  type.api_version = api_version;
  api::Decode(SKIFF_TRY(api::FromJson(type, converted[0])), object);
  SKIFF_TRY(AdoptConvertedMetadata(object.metadata(), metadata));
  content = ContentOf(object);
  return {};
}

}  // namespace skiff::apiserver
