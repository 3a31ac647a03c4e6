#include "nvml/library.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <filesystem>
#include <vector>

#include "base/files.hpp"

namespace gpumeter::nvml {
namespace {

constexpr std::string_view file_name = "libnvidia-ml.so.1";

#if defined(__aarch64__)
#define TRIPLET "aarch64-linux-gnu"
#else
#define TRIPLET "x86_64-linux-gnu"
#endif

constexpr std::array folders{
    "usr/lib/" TRIPLET,
    "usr/lib/" TRIPLET "/nvidia/current",
    "usr/lib64",
    "usr/lib64/nvidia",
    "usr/lib",
    "usr/lib/nvidia",
    "usr/local/nvidia/lib64",              // GKE, in a container
    "home/kubernetes/bin/nvidia/lib64",    // GKE, on the host
    "run/nvidia/driver/usr/lib/" TRIPLET,  // the GPU Operator's driver container
    "run/nvidia/driver/usr/lib64",
    "run/nvidia/driver/usr/lib",
    "usr/lib/wsl/lib",
};

std::vector<std::string> candidates(const std::string& rootfs) {
  std::vector<std::string> paths{std::string(file_name)};
  // GKE mounts its folder into the container itself, so our own root counts as well as the host's.
  for (const std::string& root : {rootfs, std::string("/")}) {
    for (const char* folder : folders) {
      auto path = under(under(root, folder), file_name);
      if (access(path.c_str(), F_OK) == 0) paths.push_back(std::move(path));
    }
  }
  return paths;
}

/// The file behind the usual links, whose name holds the library's version.
std::string real_path(void* handle) {
  const link_map* map = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) return std::string(file_name);
  std::error_code gone;
  return std::filesystem::weakly_canonical(map->l_name, gone);
}

}  // namespace

Result<Library> Library::load(const std::string& path, const std::string& rootfs) {
  std::string problem;
  const std::vector files = path.empty() ? candidates(rootfs) : std::vector(1, path);
  for (const std::string& candidate : files) {
    void* handle = dlopen(candidate.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle == nullptr) {
      problem = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it per thread
      continue;
    }
    Library library(handle, real_path(handle));
    if (library.find<Fn::init_with_flags>() != nullptr || library.find<Fn::init>() != nullptr) return library;
    problem = candidate + " is not NVIDIA's management library";
  }
  return std::unexpected(problem);
}

Library::Library(void* handle, std::string path)
    : simulator_problem_(reinterpret_cast<const char* (*)()>(dlsym(handle, "gpumeterSimulatorProblem"))),
      path_(std::move(path)) {
  for (std::size_t i = 0; i < function_count; ++i) functions_.at(i) = dlsym(handle, symbol_of(static_cast<Fn>(i)));
}

}  // namespace gpumeter::nvml
