# Scenarios and cards are compiled in, so that the library works wherever it is copied.
set(built_in "#include \"sim/scenario.hpp\"\nnamespace gpumeter::sim {\n")
foreach(kind scenarios cards)
  file(GLOB files CONFIGURE_DEPENDS ${kind}/*.yaml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  string(APPEND built_in "std::span<const BuiltIn> built_in_${kind}() {\n  static constexpr BuiltIn files[] = {\n")
  foreach(file ${files})
    get_filename_component(name "${file}" NAME_WLE)
    file(READ "${file}" text)
    string(APPEND built_in "{\"${name}\", R\"yaml(${text})yaml\"},\n")
  endforeach()
  string(APPEND built_in "  };\n  return files;\n}\n")
endforeach()
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/built_in.draft" "${built_in}}\n")
configure_file("${CMAKE_CURRENT_BINARY_DIR}/built_in.draft" built_in.cpp COPYONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(sim OBJECT ${sources} "${CMAKE_CURRENT_BINARY_DIR}/built_in.cpp")
target_include_directories(sim PUBLIC "${PROJECT_SOURCE_DIR}")
# Debian's archive of yaml-cpp cannot go into a shared library.
find_library(yaml_shared NAMES yaml-cpp REQUIRED)
target_include_directories(sim PRIVATE "${yaml_INCLUDE}")
target_link_libraries(sim PUBLIC nvml "${yaml_shared}")

# A libnvidia-ml.so.1 in `folder` that exports what the version script lists.
function(gpumeter_simulator target folder exports)
  add_library(${target} SHARED)
  target_link_libraries(${target} PRIVATE sim)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${folder}"
                                             LINK_DEPENDS "${exports}")
endfunction()

gpumeter_simulator(simulator "${CMAKE_CURRENT_BINARY_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
add_dependencies(gpumeter simulator)
install(TARGETS simulator LIBRARY DESTINATION lib/gpumeter/sim NAMELINK_SKIP)
