# Each build folder installs the two packages that bundling needs, so builds share nothing and the source stays clean.
find_program(NODE node REQUIRED)
find_program(NPM npm REQUIRED)

set(manifests "${CMAKE_CURRENT_SOURCE_DIR}/package.json" "${CMAKE_CURRENT_SOURCE_DIR}/package-lock.json")
add_custom_command(
  OUTPUT packages.stamp
  COMMAND "${CMAKE_COMMAND}" -E copy ${manifests} .
  COMMAND "${NPM}" ci --engine-strict --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error
  COMMAND "${CMAKE_COMMAND}" -E touch packages.stamp
  DEPENDS ${manifests}
  COMMENT "Installing the web page's packages"
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/src/*")
add_custom_command(
  OUTPUT page.cpp
  COMMAND "${NODE}" "${CMAKE_CURRENT_SOURCE_DIR}/bundle.js" page.cpp
  DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/packages.stamp" bundle.js tsconfig.json ${sources}
  COMMENT "Bundling the web page"
  VERBATIM)

add_library(web STATIC "${CMAKE_CURRENT_BINARY_DIR}/page.cpp")
target_include_directories(web PRIVATE "${PROJECT_SOURCE_DIR}/src")
