#pragma once

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "compat/arguments.hpp"
#include "report/report.hpp"
#include "views/feed.hpp"

namespace gpumeter::cli {

void add_host_flags(CLI::App& command, HostOptions& host);
void add_pcie_flag(CLI::App& command, bool& wanted);
void add_agent_flags(CLI::App& command, views::FeedOptions& options);
void add_view_flags(CLI::App& command, views::FeedOptions& options, const char* usual_timeout);
void add_release_flags(CLI::App& command, ReleaseOptions& options);
void add_serve_flags(CLI::App& command, ServeOptions& options);
void add_dcgm_flags(CLI::App& command, std::span<const compat::Flag> flags, compat::Settings& settings);
void add_record_flags(CLI::App& command, RecordOptions& options);
void add_report_flags(CLI::App& command, report::Options& options);
void add_variables(CLI::App& command);

}  // namespace gpumeter::cli
