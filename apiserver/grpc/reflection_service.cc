#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include "apiserver/grpc/services.h"
#include "base/text.h"
#include "proto/rpc/reflection.pb.h"

namespace skiff::apiserver {
namespace {

using google::protobuf::DescriptorPool;
using google::protobuf::FileDescriptor;
using ReflectionRequest = grpc::reflection::v1::ServerReflectionRequest;
using ReflectionResponse = grpc::reflection::v1::ServerReflectionResponse;

// The file first, and then all that it imports, so that a client needs one round trip.
Result<> ReflectFile(const FileDescriptor* wanted, std::string_view name, ReflectionResponse& response) {
  if (wanted == nullptr) return Fail(Reason::kNotFound, "\"{}\" is not in the schema", name);
  std::vector<const FileDescriptor*> files = {wanted};
  for (size_t next = 0; next < files.size(); ++next) {
    const FileDescriptor& file = *files[next];
    google::protobuf::FileDescriptorProto description;
    file.CopyTo(&description);
    file.CopyJsonNameTo(&description);
    response.mutable_file_descriptor_response()->add_file_descriptor_proto(description.SerializeAsString());
    for (int i = 0; i < file.dependency_count(); ++i) {
      if (!Contains(files, file.dependency(i))) files.push_back(file.dependency(i));
    }
  }
  return {};
}

Result<std::vector<const google::protobuf::FieldDescriptor*>> ExtensionsOf(const std::string& type) {
  const google::protobuf::Descriptor* extended = DescriptorPool::generated_pool()->FindMessageTypeByName(type);
  if (extended == nullptr) return Fail(Reason::kNotFound, "\"{}\" is not in the schema", type);
  std::vector<const google::protobuf::FieldDescriptor*> extensions;
  DescriptorPool::generated_pool()->FindAllExtensions(extended, &extensions);
  return extensions;
}

Result<> ReflectExtension(const grpc::reflection::v1::ExtensionRequest& wanted, ReflectionResponse& response) {
  const FileDescriptor* file = nullptr;
  for (const auto* extension : SKIFF_TRY(ExtensionsOf(wanted.containing_type()))) {
    if (extension->number() == wanted.extension_number()) file = extension->file();
  }
  return ReflectFile(file, fmt::format("{}.{}", wanted.containing_type(), wanted.extension_number()), response);
}

Result<> ReflectExtensionNumbers(const std::string& type, ReflectionResponse& response) {
  auto& numbers = *response.mutable_all_extension_numbers_response();
  numbers.set_base_type_name(type);
  for (const auto* extension : SKIFF_TRY(ExtensionsOf(type))) numbers.add_extension_number(extension->number());
  return {};
}

Result<> Reflect(const ReflectionRequest& request, ReflectionResponse& response) {
  const DescriptorPool& pool = *DescriptorPool::generated_pool();
  switch (request.message_request_case()) {
    case ReflectionRequest::kFileByFilename:
      return ReflectFile(pool.FindFileByName(request.file_by_filename()), request.file_by_filename(), response);
    case ReflectionRequest::kFileContainingSymbol:
      return ReflectFile(pool.FindFileContainingSymbol(request.file_containing_symbol()),
                         request.file_containing_symbol(), response);
    case ReflectionRequest::kFileContainingExtension:
      return ReflectExtension(request.file_containing_extension(), response);
    case ReflectionRequest::kAllExtensionNumbersOfType:
      return ReflectExtensionNumbers(request.all_extension_numbers_of_type(), response);
    case ReflectionRequest::kListServices:
      for (const auto* service : GrpcServices()) {
        response.mutable_list_services_response()->add_service()->set_name(service->full_name());
      }
      return {};
    case ReflectionRequest::MESSAGE_REQUEST_NOT_SET:
      break;
  }
  return Fail(Reason::kBadRequest, "the request asks for nothing");
}

}  // namespace

Result<> ServeReflection(GrpcExchange& exchange) {
  while (const std::optional<std::string> bytes = exchange.Read()) {
    ReflectionResponse response;
    *response.mutable_original_request() = SKIFF_TRY(ParseRequest<ReflectionRequest>(bytes));
    response.set_valid_host(response.original_request().host());
    if (const Result<> outcome = Reflect(response.original_request(), response); !outcome.ok()) {
      const rpc::Status status = rpc::ToStatus(outcome.error(), rpc::kShortTrailerBytes);
      response.mutable_error_response()->set_error_code(status.code);
      response.mutable_error_response()->set_error_message(status.message);
    }
    if (!exchange.Write(response.SerializeAsString())) break;
  }
  return {};
}

}  // namespace skiff::apiserver
