#!/usr/bin/env bash
# Usage: launch_all.sh [--restart] [MODEL] | --status | --stop
#
# Starts whichever of vLLM, ToolUniverse, the AG-UI server and the OpenAI-compatible server is
# down, all on loopback. Until --stop, a plain `athena-r1 ask` uses them. See docs/server.md.

# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/services.sh"

vllm_port=${ATHENA_VLLM_PORT:-8000}
tool_port=${ATHENA_TOOL_PORT:-8080}
agui_port=${AGUI_PORT:-8090}
openai_port=${PORT:-9000}

start_all() {
  local vllm_url
  vllm_url=$(address "$vllm_port")/v1
  start_vllm "$vllm_port" "$1"
  start_tooluniverse "$tool_port"
  for service in "agui-$agui_port" "openai-$openai_port"; do
    start "$service" '"status":"ok"' \
      env HOST=127.0.0.1 AGUI_PORT="$agui_port" PORT="$openai_port" ATHENA_BACKEND=athena \
      VLLM_URL="$vllm_url" ATHENA_MODEL_PATH="$1" TOOLUNIVERSE_API="$(address "$tool_port")" \
      "$PYTHON" -P -u "$ROOT/web/${service%-*}_server.py"
  done
  case $(with_settings 's = configuration.load_settings(layers); print(s.backend, s.vllm_url, s.model)') in
    "athena $vllm_url None" | "athena $vllm_url $1") echo "athena-r1 ask now uses $1." ;;
    *) echo "athena-r1 ask does not use $1: your environment or .env names another model." ;;
  esac
}

report_all() {
  local status=0
  for service in $(printf '%s\n' "vllm-$vllm_port" "tooluniverse-$tool_port" "agui-$agui_port" \
    "openai-$openai_port" "$(recorded_services)" | sort -u); do
    report "$service" || status=1
  done
  return $status
}

# The names sort so that our servers pause their runs while the model and tools still answer.
stop_all() {
  rm -f "$SETTINGS"
  for service in $(recorded_services); do stop "$service"; done
  echo "Nothing that these scripts started is running."
}

action=start model=
for argument in "$@"; do
  case $argument in
    -h | --help) usage && exit ;;
    --restart | --status | --stop)
      [[ $action == start ]] || refuse "Give only one of --restart, --status and --stop."
      action=$argument
      ;;
    -*) refuse "Unknown option: $argument" ;;
    *)
      [[ -z $model ]] || refuse "Too many arguments."
      model=$argument
      ;;
  esac
done
for port in "$vllm_port" "$tool_port" "$agui_port" "$openai_port"; do check_port "$port"; done

prepare
case $action in
  --status) report_all ;;
  --stop) stop_all ;;
  *)
    if [[ $action == --restart ]]; then stop_all; fi
    start_all "$(model_name "$model")"
    ;;
esac
