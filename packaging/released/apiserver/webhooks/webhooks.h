#pragma once

#include "apiserver/admission/plugins.h"

namespace skiff::apiserver {

[[deprecated("use SetUp, or the plugins of admission/plugins.h")]] inline void InstallWebhooks(Registry& registry) {
  registry.AddAdmission(MutatingAdmissionWebhook(registry));
  registry.AddAdmission(WebhookConfigurationCheck());
  registry.AddAdmission(ValidatingAdmissionWebhook(registry));
}

}  // namespace skiff::apiserver
