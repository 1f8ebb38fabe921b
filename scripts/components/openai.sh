# shellcheck shell=bash disable=SC2154 # server_log comes from the harness
# llama.cpp's OpenAI-compatible server on a free loopback port, with the weights that Ollama has.
# Sets SEANCE_TEST_OPENAI to its base URL.

# shellcheck source=scripts/components/ollama.sh
declare -F test_ollama >/dev/null || . scripts/components/ollama.sh
need llama-server conda 'llama.cpp=*=cpu*'

llama_port=$(free_port)
export SEANCE_TEST_OPENAI=http://127.0.0.1:$llama_port/v1
start_server llama llama-server --host 127.0.0.1 --port "$llama_port" --offline --threads 1 --ctx-size 2048 --parallel 1 \
    --model "$(test_ollama show smollm2-test --modelfile | sed -n 's/^FROM //p')"
wait_for_server grep -q 'server is listening' "$server_log"
say "llama.cpp is at $SEANCE_TEST_OPENAI"
