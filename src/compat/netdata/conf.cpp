#include "compat/netdata/conf.hpp"

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "net/setting.hpp"

namespace gpumeter::compat {
namespace {

using net::Setting;

unsigned number_from_1(const Setting& setting, unsigned most) {
  const double number = parse_number<double>(trim(setting.text())).value_or(0);
  const bool in_range = number >= 1 && number <= most;
  if (!in_range || number != static_cast<unsigned>(number))
    setting.refuse(fmt::format("must be a whole number from 1 to {}", most));
  return static_cast<unsigned>(number);
}

void apply(const Setting& setting, NvConf& conf) {
  if (setting.is_blank() || setting.has_entries()) return;
  const std::string key = lower_case(setting.key());
  if (key == "update_every") {
    conf.update_every = number_from_1(setting, 3600);
  } else if (key == "priority") {
    conf.priority = number_from_1(setting, 1'000'000'000);
  } else if (key == "nvmemfactor") {
    conf.memory_factor = number_from_1(setting, 1000);
  } else if (key == "legacy") {
    conf.legacy = setting.text() == "1" || (setting.text() != "0" && setting.flag());
  } else if (key != "retries" && key != "penalty" && key != "autodetection_retry" && key != "name") {
    log::warn(setting.place(), "ignored: it is none of update_every, priority, nvMemFactor and legacy");
  }
}

/// As in python.d, a key may be repeated, and those of a job's section beat those at the top.
Result<NvConf> parse(const std::string& path, std::string_view text) try {
  NvConf conf;
  const auto settings = Setting::parse(path, net::without_bom_or_crlf(text)).entries(true);
  for (const Setting& setting : settings) apply(setting, conf);
  if (const auto job = std::ranges::find_if(settings, &Setting::has_entries); job != settings.end()) {
    for (const Setting& setting : job->entries(true)) apply(setting, conf);
  }
  return conf;
} catch (const net::BadSetting& bad) {
  return std::unexpected(bad.what());
}

}  // namespace

Result<NvConf> read_nv_conf(const std::string& rootfs) {
  const std::string own = variable("NETDATA_USER_CONFIG_DIR");
  for (const std::string& folder :
       {own.empty() ? under(rootfs, "etc/netdata") : own, variable("NETDATA_STOCK_CONFIG_DIR")}) {
    if (folder.empty()) continue;
    const std::string path = under(folder, "python.d/nv.conf");
    const auto text = read_file(path, 64 * kibibyte);
    if (text) return parse(path, *text);
    if (text.error().code != ENOENT) return std::unexpected(text.error().message);
  }
  return NvConf();
}

}  // namespace gpumeter::compat
