# Installing what a command lacks, as a part of ./dev.

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "this is not Debian, so install the equivalents of these yourself: $*"
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f='${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "there is no sudo here; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -y -o DPkg::Lock::Timeout=120)
  # The package lists may be absent or stale. One broken source need not stop the install.
  "${apt[@]}" update >&2 || say "apt-get update failed; trying the lists that are here"
  "${apt[@]}" install --no-install-recommends "${missing[@]}" >&2
}

install_requirements() {
  if ! "$venv/bin/python" -c 'import pip' 2>/dev/null; then
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv ca-certificates
    python3 -m venv --clear "$venv"
  fi
  local requirement missing=()
  for requirement; do
    grep -qsxF "$requirement" "$venv/installed.txt" || missing+=("$requirement")
  done
  ((${#missing[@]})) || return 0
  say "installing into $venv: ${missing[*]}"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "${missing[@]}" >&2
  printf '%s\n' "${missing[@]}" >>"$venv/installed.txt"
}

need_packages() { one_at_a_time install install_packages "$@"; }
need_requirements() { one_at_a_time install install_requirements "$@"; }
