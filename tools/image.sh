#!/usr/bin/env bash
# image.sh BUILD ARCHIVE [BASE] builds localhost/gpumeter:VERSION with Podman from a CMake folder, and saves it.
# Without BASE, one is made of this host's own files, so no registry is needed.
set -euo pipefail
build=$1 archive=$2 base=${3:-}
recipe=$(dirname "$0")/../deploy/image
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
umask 022

# copy_libraries FOLDER: what NVIDIA's library and glibc itself load later, then what the programs load. A compiler's
# own libraries may lie where the image's loader would not look.
copy_libraries() {
  mkdir -p "$1"
  {
    dpkg -L libc6 libgcc-s1 | grep -E '/lib(dl|m|pthread|rt|resolv|gcc_s)\.so\.[0-9]$'
    ldd /bin/dash "$scratch"/context/usr/{bin/gpumeter,lib/gpumeter/sim/*} | grep -oP '=> \K/\S+'
  } | xargs -n 1 cp --dereference --target-directory="$1"
}

make_base() {
  local root=$scratch/base
  mkdir -p "$root"/{usr/{bin,lib/ssl,lib64},etc/ssl/certs,run,var}
  mkdir -m 1777 "$root"/{,var/}tmp
  ln -s usr/bin usr/lib usr/lib64 "$root"
  ln -s ../run "$root/var/run"
  copy_libraries "$root/usr/lib/$(gcc -print-multiarch)"
  {
    ldd /bin/dash | grep -oP '^\s\K/\S+'
    dpkg -L ncurses-base | grep '/terminfo/./'
    printf '%s\n' /usr/lib/locale/C.utf8 /usr/share/common-licenses /etc/debian_version \
      /usr/share/doc/{ca-certificates,dash,libc6,libgcc-s1,ncurses-base}/copyright
  } | sort -u | xargs cp --recursive --dereference --parents --target-directory="$root"
  cp /bin/dash "$root/usr/bin/sh"
  # Not the host's own bundle, which holds its private authorities too.
  cat /usr/share/ca-certificates/mozilla/*.crt >"$root/etc/ssl/certs/ca-certificates.crt"
  ln -s /etc/ssl/certs/ca-certificates.crt "$root/usr/lib/ssl/cert.pem"
  echo 'root:x:0:0::/:/bin/sh' >"$root/etc/passwd"
  echo 'root:x:0:' >"$root/etc/group"
  tar --create --owner=0 --group=0 --file="$scratch/base.tar" --directory="$root" .
  podman import --quiet "$scratch/base.tar" "$base" >/dev/null
}

cmake --install "$build" --strip --prefix "$scratch/context/usr" >/dev/null
install "$recipe/entrypoint" "$scratch/context/usr/lib/gpumeter"
ln -s gpumeter "$scratch/context/usr/bin/dcgm-exporter"

if [[ -z $base ]]; then
  base=localhost/gpumeter-base
  make_base
fi

read -r _ version < <("$build/gpumeter" --version)
image=localhost/gpumeter:$version
podman build --quiet --build-arg BASE="$base" --build-arg VERSION="$version" --tag "$image" \
  --file "$recipe/Containerfile" "$scratch/context" >/dev/null
rm -f "$archive"
podman save --quiet --output "$archive" "$image"
echo "$image"
