# shellcheck shell=bash disable=SC2154  # root and cache_dir come from common.sh
# Installing packages with apt, and from conda-forge into the cache folder.

# apt_install PACKAGE...: fails where there is no apt, or no way to be root.
apt_install() {
  has_command apt-get || return 1
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0 -o DPkg::Lock::Timeout=300)
  if [[ $(id -u) != 0 ]]; then
    has_command sudo || return 1
    if ! sudo -n true 2>/dev/null; then
      [[ -t 0 ]] || return 1
      say "asking sudo, in order to install: $*"
      sudo -v || return 1
    fi
    apt=(sudo "${apt[@]}")
  fi
  say "installing with apt: $*"
  # One broken source fails the update, though the others may have all that is needed.
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null
}

find_conda() {
  # A shell's set-up often makes these functions, and exports only the programs' paths.
  local program
  for program in micromamba mamba conda "${MAMBA_EXE-}" "${CONDA_EXE-}"; do
    if command -v "$program"; then return; fi
  done
  return 1
}

# conda_create NAME SOURCE: makes $cache_dir/NAME from a .yml file or from a list of conda-forge packages.
conda_create() {
  local prefix=$cache_dir/$1 source=$2 conda
  conda=$(find_conda) || return 1
  local packages
  read -ra packages <<<"$source"
  local arguments=(create --override-channels --channel conda-forge "${packages[@]}")
  if [[ $source == *.yml ]]; then arguments=(env create --file "$source"); fi
  say "installing ${source#"$root/"} from conda-forge into $prefix"
  rm -rf "$prefix"
  mkdir -p "$cache_dir"
  if ! CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$conda" "${arguments[@]}" --quiet --prefix "$prefix" >&2; then
    rm -rf "$prefix"
    return 1
  fi
}
