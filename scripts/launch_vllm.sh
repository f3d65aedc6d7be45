#!/usr/bin/env bash
# Usage: launch_vllm.sh [PORT] [MODEL]
#
# Starts vLLM on loopback, in the background, and waits until it serves the model.
# launch_all.sh --status and --stop report on it and stop it. See docs/server.md.

# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/services.sh"

if [[ ${1:-} =~ ^(-h|--help)$ ]]; then usage && exit; fi
(($# <= 2)) || refuse "Too many arguments."
port=${1:-${ATHENA_VLLM_PORT:-8000}}
check_port "$port"

prepare
start_vllm "$port" "$(model_name "${2:-}")"
