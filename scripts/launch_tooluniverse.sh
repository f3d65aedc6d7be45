#!/usr/bin/env bash
# Usage: launch_tooluniverse.sh [PORT]
#
# Starts ToolUniverse's HTTP server on loopback, in the background, and waits until it answers.
# launch_all.sh --status and --stop report on it and stop it. See docs/server.md.

# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/services.sh"

if [[ ${1:-} =~ ^(-h|--help)$ ]]; then usage && exit; fi
(($# <= 1)) || refuse "Too many arguments."
port=${1:-${ATHENA_TOOL_PORT:-8080}}
check_port "$port"

prepare
start_tooluniverse "$port"
