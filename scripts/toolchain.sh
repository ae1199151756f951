# shellcheck shell=bash
# Sourced in the checkout's folder. Chooses between the system's packages and conda-forge's: SKIFF_ENVIRONMENT, the
# folder of a conda environment, is set for the latter.

# Debian before 12 and Ubuntu before 24.04 have apt, but their libraries are too old.
if ! command -v apt-get >/dev/null || grep -qsE '^(9|10|11)\.|^(buster|bullseye|bookworm)/sid' /etc/debian_version; then
  : "${SKIFF_ENVIRONMENT:=build-environment}"
fi
if [[ ${SKIFF_ENVIRONMENT-} ]]; then
  SKIFF_ENVIRONMENT=$(realpath -m "$SKIFF_ENVIRONMENT")
  export SKIFF_ENVIRONMENT PATH=$SKIFF_ENVIRONMENT/bin:$PATH CMAKE_PREFIX_PATH=$SKIFF_ENVIRONMENT
  export CXX=$SKIFF_ENVIRONMENT/bin/clang++
fi
