#include "owners/kubernetes/access.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <filesystem>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/host_name.hpp"
#include "base/text.hpp"
#include "net/json.hpp"

namespace gpumeter::owners::kubernetes {
namespace {

using net::Json;

constexpr std::string_view account_folder = "var/run/secrets/kubernetes.io/serviceaccount";
constexpr unsigned short https_port = 443;

struct Unusable {
  std::string why;
};

std::string contents(const std::string& path) {
  auto text = read_file(path);
  if (!text) throw Unusable{text.error().message};
  return std::move(*text);
}

/// The account is mounted into our own container, so our own root counts as well as the host's.
std::string find_account(const Config& config) {
  const std::string folder = under(config.paths.rootfs, account_folder);
  return access(folder.c_str(), F_OK) == 0 ? folder : under("/", account_folder);
}

net::Server in_cluster(const Config& config) {
  const std::string folder = find_account(config);
  const auto port = parse_number<unsigned short>(variable("KUBERNETES_SERVICE_PORT"));
  return {.address = {variable("KUBERNETES_SERVICE_HOST"), port.value_or(https_port)},
          .tls = net::Tls{.authority = contents(under(folder, "ca.crt"))},
          .bearer_token = std::string(trim(contents(under(folder, "token"))))};
}

/// Several files are merged as kubectl does it: the first that has a thing wins.
class Kubeconfig {
 public:
  explicit Kubeconfig(const std::string& paths) {
    const auto list = split(paths, ':');
    for (const std::string_view path : list) {
      const std::string name(path);
      if (list.size() > 1 && access(name.c_str(), F_OK) != 0) continue;
      files_.push_back({YAML::Load(contents(name)), std::filesystem::path(name).parent_path()});
    }
  }

  net::Server server() const {
    const auto current =
        std::ranges::find_if(files_, [](const Entry& file) { return !file.text("current-context").empty(); });
    if (current == files_.end()) throw Unusable{"the kubeconfig has no current-context"};
    const Entry context = named("context", current->text("current-context"));
    const Entry cluster = named("cluster", context.text("cluster"));
    const Entry user =
        context.text("user").empty() ? Entry{YAML::Node(YAML::NodeType::Map), ""} : named("user", context.text("user"));

    const std::string url = cluster.text("server");
    const auto parsed = net::parse_url(url);
    if (!parsed) throw Unusable{fmt::format("`{}` is not a server's URL", url)};
    net::Server server = *parsed;
    if (server.path_prefix.ends_with('/')) server.path_prefix.pop_back();
    // Like kubectl, it sends no credentials in the clear.
    if (!server.tls) return server;

    server.tls = {.authority = cluster.pem("certificate-authority"),
                  .certificate = user.pem("client-certificate"),
                  .key = user.pem("client-key"),
                  .server_name = cluster.text("tls-server-name"),
                  .verify = !cluster.node["insecure-skip-tls-verify"].as<bool>(false)};
    server.bearer_token = trim(user.text("tokenFile").empty() ? user.text("token") : user.file("tokenFile"));
    if (server.bearer_token.empty() && server.tls->certificate.empty() &&
        (user.node["exec"] || user.node["auth-provider"])) {
      throw Unusable{"the kubeconfig's user needs a plugin; give it a token or a client certificate"};
    }
    return server;
  }

 private:
  struct Entry {
    YAML::Node node;
    std::filesystem::path folder;

    std::string text(const std::string& key) const {
      return node.IsMap() && node[key] && node[key].IsScalar() ? node[key].Scalar() : "";
    }
    std::string file(const std::string& key) const {
      auto content = read_file(folder / text(key));
      if (!content)
        throw Unusable{fmt::format("the kubeconfig's {} `{}`: {}", key, text(key), errno_text(content.error().code))};
      return std::move(*content);
    }
    std::string pem(const std::string& key) const {
      const auto bytes = YAML::DecodeBase64(text(key + "-data"));
      return bytes.empty() && !text(key).empty() ? file(key) : std::string(bytes.begin(), bytes.end());
    }
  };

  Entry named(const std::string& kind, const std::string& name) const {
    for (const Entry& file : files_) {
      if (!file.node.IsMap()) continue;
      for (const YAML::Node& item : file.node[kind + "s"]) {
        if (Entry{item, ""}.text("name") == name && item[kind]) return {item[kind], file.folder};
      }
    }
    throw Unusable{fmt::format("the kubeconfig has no {} `{}`", kind, name)};
  }

  std::vector<Entry> files_;
};

/// A pod that has not been told its node has its own name for a host name, unless it is on the host's network.
/// Empty if there is no such pod.
Result<std::string> node_of_own_pod(const Config& config, const std::string& host) {
  const auto own_namespace = read_file(under(find_account(config), "namespace"));
  if (!own_namespace) return "";
  const auto server = api_server(config);
  if (!server) return std::unexpected(server.error());
  const auto selector = fmt::format("metadata.name={},metadata.namespace={}", host, trim(*own_namespace));
  const auto reply = net::get_json(*server, "/api/v1/pods?fieldSelector=" + net::percent_encoded(selector), 10);
  if (!reply) return failure("{}: {}", server->address.text(), reply.error());
  if (reply->status != 200) return std::unexpected(explain_status(reply->status, "pods"));
  const auto pods = Json(reply->body)["items"].items();
  return pods.empty() ? "" : pods.front()["spec"]["nodeName"].text();
}

}  // namespace

Result<net::Server> api_server(const Config& config) try {
  return config.kubeconfig.empty() ? in_cluster(config) : Kubeconfig(config.kubeconfig).server();
} catch (const Unusable& problem) {
  return std::unexpected(problem.why);
} catch (const YAML::Exception& error) {
  // The parser's own message can quote the file, which holds secrets.
  return failure("{} is not a kubeconfig (line {})", config.kubeconfig, std::max(error.mark.line, 0) + 1);
}

Result<std::string> node_selector(const Config& config) {
  const std::string host = lower_case(host_name());
  const bool ask = config.node_name.empty() && config.kubeconfig.empty();
  const auto node = ask ? node_of_own_pod(config, host) : config.node_name;
  if (!node) return node;
  // The kubelet calls its node after the host, unless it is told otherwise.
  return "fieldSelector=" + net::percent_encoded("spec.nodeName=" + (node->empty() ? host : *node));
}

std::string explain_status(unsigned status, std::string_view resource, std::string_view verbs) {
  if (status == 401) return "the API server does not accept our credentials (HTTP 401)";
  if (status == 403) return fmt::format("the API server forbids it (HTTP 403); allow {} on {}", verbs, resource);
  return fmt::format("the API server answered HTTP {}", status);
}

}  // namespace gpumeter::owners::kubernetes
