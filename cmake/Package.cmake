# What only the release build has: see tools/package.sh.

target_sources(gpumeter PRIVATE deploy/package/portable.cpp)
target_link_options(gpumeter PRIVATE LINKER:--wrap=arc4random_buf,--wrap=X509_get_default_cert_file)

# The manual page, the completions and the licences, which that script puts there.
install(DIRECTORY "${PROJECT_BINARY_DIR}/generated/share" DESTINATION .)

file(STRINGS src/base/version.hpp version REGEX "version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" CPACK_PACKAGE_VERSION "${version}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/base/version.hpp)
set(glibc 2.28)
set(scripts "${PROJECT_SOURCE_DIR}/deploy/package")

set(CPACK_GENERATOR DEB RPM TGZ)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_FILE_NAME "gpumeter-${CPACK_PACKAGE_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_VENDOR "The gpumeter project")
set(CPACK_PACKAGE_CONTACT "${CPACK_PACKAGE_VENDOR} <packages@gpumeter.invalid>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "What every NVIDIA GPU is doing, and for whom")
set(CPACK_PACKAGE_DESCRIPTION "Serves GPU metrics, health verdicts and use by owner, and shows them in a
terminal and on a web page. It loads NVIDIA's driver once there is one.")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${glibc})")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${scripts}/postinst" "${scripts}/prerm")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_LICENSE Apache-2.0)
set(CPACK_RPM_PACKAGE_GROUP Applications/System)
set(CPACK_RPM_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION}")
set(CPACK_PACKAGE_RELOCATABLE OFF)
# Left to itself, rpm would offer the simulator to other packages as NVIDIA's library.
set(CPACK_RPM_PACKAGE_AUTOREQPROV no)
set(CPACK_RPM_PACKAGE_REQUIRES "glibc >= ${glibc}")
set(CPACK_RPM_POST_INSTALL_SCRIPT_FILE "${scripts}/postinst")
set(CPACK_RPM_PRE_UNINSTALL_SCRIPT_FILE "${scripts}/prerm")
set(CPACK_RPM_COMPRESSION_TYPE xz)
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none\n%define _buildhost localhost")
# Folders that belong to other packages.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    /usr/lib/systemd /usr/lib/systemd/system /usr/share/man /usr/share/man/man1
    /usr/share/bash-completion /usr/share/bash-completion/completions /usr/share/fish /usr/share/fish/vendor_completions.d
    /usr/share/zsh /usr/share/zsh/site-functions /usr/share/zsh/vendor-completions)

set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
