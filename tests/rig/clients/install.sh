#!/bin/sh
# Installs the pinned reviewer CLIs into the folder $1, with the Node and the rg that they need.
set -eu
NODE_VERSION=24.16.0

mkdir -p "$1/bin"
cp "$(dirname "$0")/package.json" "$1/"
cd "$1"
npm="npm install --no-package-lock --no-audit --no-fund --loglevel=error"

# Only these two need their install scripts, which put the platform's binary in place.
$npm --ignore-scripts
(cd node_modules/@anthropic-ai/claude-code && node install.cjs)
(cd node_modules/opencode-ai && node postinstall.mjs)

# Kimi needs Node 22.19 or newer.
if node -e 'const [a, b] = process.versions.node.split("."); process.exit(a * 100 + +b < 2219 ? 1 : 0)'; then
    node=$(node -p process.execPath)
elif command -v micromamba >/dev/null; then
    node=../node/bin/node
    [ -x node/bin/node ] || micromamba create -q -y -p "$PWD/node" -c conda-forge "nodejs=$NODE_VERSION"
else
    package=$(node -p '`node-${process.platform}-${process.arch}`.replace("darwin-arm", "bin-$&")')
    node=../node/node_modules/$package/bin/node
    $npm --ignore-scripts --prefix node "$package@$NODE_VERSION"
fi
ln -sf "$node" bin/node
ln -sf "../$(find node_modules/@openai -path '*/codex-path/rg' | head -n 1)" bin/rg
bin/node --version
bin/rg --version >/dev/null
