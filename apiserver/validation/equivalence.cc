#include "apiserver/validation/equivalence.h"

#include <google/protobuf/descriptor.h>

#include <memory>
#include <vector>

#include "api/quantity.h"
#include "apiserver/validation/validation.h"

namespace skiff::apiserver {
namespace {

void RespellAmountsAsDecimal(api::Message& message) {
  if (auto* amount = dynamic_cast<meta::v1::Quantity*>(&message)) {
    const std::string decimal = api::MilliQuantity(api::MilliValue(amount->text()).value_or(0));
    if (std::is_eq(api::CompareQuantities(decimal, amount->text()))) amount->set_text(decimal);
    return;
  }
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const google::protobuf::FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      RespellAmountsAsDecimal(*reflection.MutableMessage(&message, field));
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i)
      RespellAmountsAsDecimal(*reflection.MutableRepeatedMessage(&message, field, i));
  }
}

std::unique_ptr<api::Message> WithDecimalAmounts(const api::Message& message) {
  std::unique_ptr<api::Message> copy(message.New());
  copy->CopyFrom(message);
  RespellAmountsAsDecimal(*copy);
  return copy;
}

}  // namespace

bool EquivalentMessages(const api::Message& a, const api::Message& b) {
  return SameMessage(a, b) || SameMessage(*WithDecimalAmounts(a), *WithDecimalAmounts(b));
}

}  // namespace skiff::apiserver
