#pragma once

#include <string_view>

// The signers of CertificateSigningRequests that every cluster has.
namespace skiff::api {

inline constexpr std::string_view kClientSigner = "kubernetes.io/kube-apiserver-client";
inline constexpr std::string_view kKubeletClientSigner = "kubernetes.io/kube-apiserver-client-kubelet";
inline constexpr std::string_view kKubeletServingSigner = "kubernetes.io/kubelet-serving";

}  // namespace skiff::api
