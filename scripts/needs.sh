# shellcheck shell=bash
# Sourced from the repository's root. Each `need_` function installs its tool only if it is missing.

NODE_VERSION=26.15.1
export PATH="$PWD/target/tools/bin:$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"

have() { command -v "$1" >/dev/null; }
say() { echo "==> $*" >&2; }
die() { echo "error: $*" >&2; exit 1; }

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"
  elif have sudo; then sudo "$@"
  else die "run this as root, then try again: $*"
  fi
}

apt_install() {
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
}

PLAYWRIGHT_FOLDERS=("${PLAYWRIGHT_BROWSERS_PATH:-$HOME/.cache/ms-playwright}" "$HOME/Library/Caches/ms-playwright")

# Checks for a full browser, which can load extensions, unlike the headless shell.
have_full_browser() {
  [ -z "${QA_BROWSER:-}" ] || return 0
  local name
  for name in chromium{,-browser} {google-chrome,microsoft-edge}{,-stable}; do
    have "$name" && return 0
  done
  for name in /Applications/{"Google Chrome",Chromium,"Microsoft Edge"}.app \
    {"${PLAYWRIGHT_FOLDERS[0]}","${PLAYWRIGHT_FOLDERS[1]}"}/chromium-*; do
    [ -d "$name" ] && return 0
  done
  return 1
}

have_browser() {
  have_full_browser || have chromium-headless-shell || have chrome-headless-shell ||
    compgen -G "${PLAYWRIGHT_FOLDERS[0]}/chromium*" >/dev/null ||
    compgen -G "${PLAYWRIGHT_FOLDERS[1]}/chromium*" >/dev/null
}

# Installs the headless shell if it is available, and with `full` the full browser too.
install_browser() {
  say "Installing Chromium"
  if [ -e /etc/debian_version ] && ! grep -qi ubuntu /etc/os-release; then
    as_root apt-get update -qq
    apt_install chromium-headless-shell ${1:+chromium} fonts-liberation || apt_install chromium fonts-liberation
  elif have dnf; then as_root dnf install -y chromium
  elif have pacman; then as_root pacman -S --noconfirm chromium
  else
    # Ubuntu packages Chromium only as a snap, and macOS not at all.
    need_node_packages
    if [ -n "${1:-}" ]; then npx playwright install --with-deps chromium
    else npx playwright install --with-deps --only-shell chromium
    fi
  fi
}

need_browser() { have_browser || install_browser; }
need_full_browser() { have_full_browser || install_browser full; }

have_node() {
  have npm && [ "$(node --print 'parseInt(process.versions.node)')" -ge "${NODE_VERSION%%.*}" ]
}

need_node() {
  have_node && return
  say "Installing Node.js into target/tools"
  if have micromamba; then
    micromamba create -q -y -p "$PWD/target/tools" -c conda-forge "nodejs=${NODE_VERSION%%.*}"
  else
    have curl || die "install curl or Node.js ${NODE_VERSION%%.*}, then try again"
    local system
    system=$(uname -sm | tr 'A-Z ' 'a-z-' | sed 's/x86_64/x64/; s/aarch64/arm64/')
    mkdir -p target/tools
    curl -fsSL "${NODE_MIRROR:-https://nodejs.org/dist}/v$NODE_VERSION/node-v$NODE_VERSION-$system.tar.gz" |
      tar -xz -C target/tools --strip-components 1
  fi
  hash -r
}

need_node_packages() {
  need_node
  npm ls >/dev/null 2>&1 && return
  say "Installing Node packages"
  npm ci --no-audit --no-fund
}

# Ollama and a chat model of 135M parameters, in the cache of the benchmarks' apps.
need_chat_model() {
  bench/apps/ollama 0 135M
}
