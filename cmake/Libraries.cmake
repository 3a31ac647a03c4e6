# Archives are preferred, so that the binary needs only glibc.

set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
set(OPENSSL_USE_STATIC_LIBS ON)
find_package(OpenSSL 1.1.1 REQUIRED)
find_package(Threads REQUIRED)

function(gpumeter_library target name header)
  find_library(${target}_LIBRARY NAMES lib${name}.a ${name} REQUIRED)
  find_path(${target}_INCLUDE ${header} REQUIRED)
  add_library(${target} UNKNOWN IMPORTED)
  set_target_properties(${target} PROPERTIES IMPORTED_LOCATION "${${target}_LIBRARY}"
                                             INTERFACE_INCLUDE_DIRECTORIES "${${target}_INCLUDE}")
endfunction()

gpumeter_library(bcrypt crypt crypt.h)
gpumeter_library(curses ncursesw curses.h)
gpumeter_library(deflate deflate libdeflate.h)
gpumeter_library(nghttp2 nghttp2 nghttp2/nghttp2.h)
gpumeter_library(re2 re2 re2/re2.h)
gpumeter_library(terminfo tinfo term.h)
gpumeter_library(yaml yaml-cpp yaml-cpp/yaml.h)
