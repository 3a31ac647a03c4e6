#!/usr/bin/env bash
# Builds the release binary in build-release/, and from it the .deb, the .rpm and the tarball in build-release/packages/.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tools/setup.sh
source tools/setup.sh
umask 022

build=$PWD/build-release
export GPUMETER_LIBRARIES=$build/libraries
# The host's own descriptions would lead the compiler to the host's glibc.
export PKG_CONFIG_LIBDIR=/nonexistent
export CCACHE_BASEDIR=$PWD

# The Debian packages whose code goes into the binary. fmt's CMake files insist on its shared library.
libraries() {
  local package
  for package in "${BUILD_PACKAGES[@]}"; do [[ $package != lib* ]] || echo "$package"; done
  printf '%s\n' libboost{,-json,-container,-system}1.81-dev libfmt9
}

copy_libraries() {
  mkdir -p "$GPUMETER_LIBRARIES"
  libraries | xargs dpkg -L | sed -nE 's,^/(usr/(include|lib|share/cmake)/),\1,p' |
    tar --create --directory=/ --no-recursion --files-from=- | tar --extract --directory="$GPUMETER_LIBRARIES"
}

# gather_licences FOLDER
gather_licences() {
  local package source file
  mkdir -p "$1"
  # shellcheck disable=SC2016  # dpkg-query expands them
  libraries | xargs dpkg-query --show --showformat='${Package} ${source:Package}\n' | while read -r package source; do
    cp "/usr/share/doc/$package/copyright" "$1/$source"
  done
  cp "$GPUMETER_TOOLCHAIN/share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION" "$1/gcc-runtime"
  for file in "$build"/web/node_modules/*/LICENSE*; do cp "$file" "$1/$(basename "$(dirname "$file")")"; done
  # The notices only name these: for OpenSSL, for GCC's runtime and for libxcrypt.
  cp /usr/share/common-licenses/{Apache-2.0,GPL-3,LGPL-2.1} "$1"
  find "$1" -size +100k -exec gzip --no-name {} +
}

# CPack counts the binary once more for each link to it.
correct_installed_size() {
  local tree=$build/packages/tree
  dpkg-deb --raw-extract "$1" "$tree"
  sed -i "s/^Installed-Size:.*/Installed-Size: $(du -sk --apparent-size "$tree/usr" | cut -f 1)/" "$tree/DEBIAN/control"
  dpkg-deb --root-owner-group -Zxz --build "$tree" "$1" >/dev/null
  rm -r "$tree"
}

copy_libraries
cmake -S . -B "$build" -G Ninja --toolchain cmake/ReleaseToolchain.cmake --log-level=WARNING --no-warn-unused-cli >/dev/null
cmake --build "$build" --parallel "$(nproc)"

rm -rf "$build/generated" "$build/packages"
"$PYTHON" -m tools.manual "$build/gpumeter" "$build/generated"
gather_licences "$build/generated/share/doc/gpumeter/third-party"
cpack --config "$build/CPackConfig.cmake" >"$build/cpack.log"
rm -r "$build/packages/_CPack_Packages"
correct_installed_size "$build"/packages/*.deb
ls -l "$build/packages"
