#include "probe/identity.hpp"

namespace gpumeter::probe {
namespace {

constexpr auto architectures =
    parts::names("", "", "kepler", "maxwell", "pascal", "volta", "turing", "ampere", "ada", "hopper", "blackwell");
constexpr auto virtualizations = parts::names("none", "passthrough", "vgpu_guest", "vgpu_host", "vsga_host");

std::string named(std::span<const std::string_view> names, const Answer<unsigned>& number) {
  return number && *number < names.size() ? std::string(names[*number]) : "";
}

}  // namespace

Answer<Identity> read_identity(Caller& driver, nvml::Device handle, unsigned index) {
  const auto uuid = driver.text<Fn::uuid>(handle);
  if (!uuid && !is_unsupported(uuid.error())) return std::unexpected(uuid.error());
  Identity identity{
      .index = index,
      .uuid = uuid.value_or(""),
      .name = driver.text<Fn::name>(handle).value_or(""),
      .serial = driver.text<Fn::serial>(handle).value_or(""),
      .vbios = driver.text<Fn::vbios>(handle).value_or(""),
      .architecture = named(architectures, driver.get<Fn::architecture>(handle)),
      .virtualization = named(virtualizations, driver.get<Fn::virtualization>(handle)),
  };
  if (const auto minor = driver.get<Fn::minor>(handle); minor && number(*minor)) identity.minor = *minor;
  if (const auto pci = driver.get<Fn::pci_info>(handle)) identity.pci_bus_id = text_of(pci->bus_id);
  if (const auto capability = driver.get<Fn::compute_capability>(handle)) {
    identity.compute_capability = fmt::format("{}.{}", std::get<0>(*capability), std::get<1>(*capability));
  }
  return identity;
}

}  // namespace gpumeter::probe
