#!/usr/bin/env bash
# What ./dev needs, and how it is installed.
# shellcheck disable=SC2034  # the lists are used by ./dev

PYTHON=/usr/bin/python3
export GPUMETER_TOOLS=${GPUMETER_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/gpumeter/tools}
export GPUMETER_TOOLCHAIN=${GPUMETER_TOOLCHAIN:-${XDG_CACHE_HOME:-$HOME/.cache}/gpumeter/toolchain}

# Clang would otherwise take the distribution's older C++ library.
clang_uses_gcc() {
  echo "--gcc-install-dir=$(realpath "$(dirname "$(g++ -print-libgcc-file-name)")")"
}

BUILD_PACKAGES=(ninja-build ccache boost libcli11-dev libfmt-dev libdeflate-dev libyaml-cpp-dev libssl-dev
  libnghttp2-dev libprotozero-dev libcrypt-dev libre2-dev libncurses-dev)
TEST_PACKAGES=(libgtest-dev libgmock-dev librapidcheck-dev python3-pytest python3-pytest-xdist python3-yaml
  python3-prometheus-client python3-grpcio prometheus victoria-metrics openssl tmux netdata-core)
PAGE_TEST_PACKAGES=(chromium fonts-inter python3-greenlet)
# Real components for the tests that need root.
RIG_PACKAGES=(containerd runc docker.io podman slurmctld slurmd slurm-client munge busybox-static iproute2
  ca-certificates systemd)
RELEASE_PACKAGES=(python3 rpm file)
IMAGE_PACKAGES=(podman ca-certificates)
RELEASE_TEST_PACKAGES=(mandoc zsh fish)
FUZZ_PACKAGES=(clang-22 libclang-rt-22-dev)
LINT_PACKAGES=(git clang-format-22 clang-tidy-22 shellcheck python3-flake8 python3-mypy)
CONDA_PACKAGES=(python=3.11 cuda-nvml-dev=13.2 nvidia-ml-py gpustat=1.1.1 prometheus_client playwright-python=1.58
  opentelemetry-proto kubernetes-helm=4)
# Debian builds its Prometheus without discovery in Kubernetes.
RIG_CONDA_PACKAGES=(kubernetes-server=1.34 kubernetes-client=1.34 etcd prometheus)
TOOLCHAIN_CONDA_PACKAGES=(gxx_impl_linux-64=16 sysroot_linux-64=2.28 yaml-cpp-static=0.8)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
  local pattern=$1
  [[ $1 == boost ]] && pattern='libboost-json1.*-dev'
  dpkg-query -W -f '${db:Status-Status}\n' "$pattern" 2>/dev/null | grep -qx installed
}

# Debian 12's default Boost is older than Boost.JSON, so it has a second one under its version.
apt_name() {
  if [[ $1 != boost ]]; then
    echo "$1"
  elif [[ $(apt-cache show libboost-json-dev 2>/dev/null) == *Version:* ]]; then
    echo libboost-json-dev
  else
    echo libboost-json1.81-dev
  fi
}

# Packages such as prometheus would start a daemon on being installed. The tests start their own.
without_services() {
  local policy=/usr/sbin/policy-rc.d status=0
  [[ -e $policy ]] && { "$@"; return; }
  printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin "$policy"
  "$@" || status=$?
  as_root rm "$policy"
  return "$status"
}

install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() names=()
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing: ${missing[*]}" >&2
  as_root apt-get update -qq >&2
  for package in "${missing[@]}"; do names+=("$(apt_name "$package")"); done
  without_services as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${names[@]}" >&2
}

# The linters and axe-core. The build installs what it needs in its own folder.
install_page_tools() {
  local installed=web/node_modules/.installed
  cmp --silent web/package-lock.json "$installed" && return 0
  npm --prefix web ci --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error >&2
  cp web/package-lock.json "$installed"
}

# Docker's own packages conflict with the distribution's, so a host that has them keeps them.
install_rig_packages() {
  local package needed=()
  for package in "${RIG_PACKAGES[@]}"; do
    [[ $package =~ ^(containerd|runc|docker.io)$ ]] && command -v "${package/docker.io/dockerd}" >/dev/null && continue
    needed+=("$package")
  done
  install_packages "${needed[@]}"
}

find_conda() {
  type -P micromamba mamba conda | head -n 1
}

# install_from_conda PREFIX PACKAGES
install_from_conda() {
  local prefix=$1 wanted="${*:2}" verb=create
  [[ $(cat "$prefix/.packages" 2>/dev/null) == "$wanted" ]] && return 0
  echo "Installing from conda-forge into $prefix: $wanted" >&2
  [[ -d $prefix/conda-meta ]] && verb=install
  "$(find_conda)" "$verb" --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "${@:2}" >&2
  echo "$wanted" >"$prefix/.packages"
}

install_conda_tools() {
  if [[ -z $(find_conda) ]]; then
    echo "No micromamba, mamba or conda: the tests that need tools from conda-forge will be skipped." >&2
    return 0
  fi
  install_from_conda "$GPUMETER_TOOLS" "${CONDA_PACKAGES[@]}"
}

install_toolchain() {
  [[ -n $(find_conda) ]] || { echo "The release's compiler takes micromamba, mamba or conda." >&2 && return 1; }
  install_from_conda "$GPUMETER_TOOLCHAIN" "${TOOLCHAIN_CONDA_PACKAGES[@]}"
}
