cmake_minimum_required(VERSION 3.22)
project(gpumeter LANGUAGES CXX)

option(GPUMETER_TESTS "Build the unit tests" OFF)
set(GPUMETER_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/Libraries.cmake)
include(cmake/Embed.cmake)

# One library for each folder of src/. What it links is what it may include.
function(gpumeter_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/${name}/*.cpp")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

gpumeter_folder(base fmt::fmt-header-only Boost::json Threads::Threads)
gpumeter_folder(model base)
gpumeter_folder(net base bcrypt deflate nghttp2 OpenSSL::SSL yaml)
gpumeter_folder(nvml base ${CMAKE_DL_LIBS})
gpumeter_folder(probe model nvml yaml)
gpumeter_folder(ledger model)
gpumeter_folder(owners model net yaml)
gpumeter_folder(health model)
gpumeter_folder(agent probe ledger owners health)
add_subdirectory(web)
gpumeter_folder(export model health net web)
gpumeter_folder(push export)
gpumeter_folder(serve agent push)
gpumeter_folder(views serve curses terminfo)
gpumeter_folder(compat views re2)
gpumeter_folder(checks views re2)
gpumeter_folder(report views re2)
gpumeter_folder(cli checks compat report CLI11::CLI11)

gpumeter_embed(counters BuiltInCounters built_in_counters counters/*.csv)
gpumeter_embedded_source(export export/dcgm/counters.hpp gpumeter::dcgm "${counters}")

# The code that runs each round is linked first. Its copies of inline functions then win and lie together, and the
# kernel, which maps a program in runs of 64 KiB, keeps a megabyte less of it resident.
set(seldom "dcgm|others|datadog|netdata|otlp|counter_history")
add_executable(gpumeter
  $<TARGET_OBJECTS:model> $<TARGET_OBJECTS:base> $<FILTER:$<TARGET_OBJECTS:probe>,EXCLUDE,/record/>
  $<TARGET_OBJECTS:agent> $<TARGET_OBJECTS:ledger> $<TARGET_OBJECTS:health>
  $<FILTER:$<TARGET_OBJECTS:net>,INCLUDE,connection|server|gzip|negotiation>
  $<FILTER:$<TARGET_OBJECTS:serve>,INCLUDE,serve.cpp|control|remarks>
  $<FILTER:$<TARGET_OBJECTS:owners>,EXCLUDE,access|api|container|json|job_files|controller|syntax|pod.cpp|cgroup>
  $<FILTER:$<TARGET_OBJECTS:export>,EXCLUDE,${seldom}> $<FILTER:$<TARGET_OBJECTS:export>,INCLUDE,${seldom}>)
target_link_libraries(gpumeter PRIVATE cli)
if(NOT GPUMETER_SANITIZE)
  target_link_options(gpumeter PRIVATE -static-libstdc++ -static-libgcc)
endif()

add_subdirectory(sim)

include(cmake/Install.cmake)
if(GPUMETER_RELEASE)
  include(cmake/Package.cmake)
endif()

if(GPUMETER_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
endif()
