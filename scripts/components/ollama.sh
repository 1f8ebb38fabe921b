# shellcheck shell=bash disable=SC2154 # cache and scratch come from the harness
# A real Ollama on a free loopback port, with SmolLM2-135M-Instruct as 'smollm2-test'.
# Sets SEANCE_TEST_OLLAMA to its address, unless that already names one.

test_ollama() { OLLAMA_HOST=$SEANCE_TEST_OLLAMA ollama "$@"; }

create_test_model() {
    local weights=$cache/SmolLM2-135M-Instruct
    need hf pip huggingface_hub conda huggingface_hub
    say "downloading SmolLM2-135M-Instruct"
    hf download HuggingFaceTB/SmolLM2-135M-Instruct --quiet --local-dir "$weights" \
        config.json generation_config.json model.safetensors \
        special_tokens_map.json tokenizer.json tokenizer_config.json >&2
    # One thread leaves the other cores to the tests.
    printf 'FROM %s\nPARAMETER num_thread 1\n' "$weights" >"$scratch/Modelfile"
    test_ollama create smollm2-test --quantize q8_0 --file "$scratch/Modelfile" >"$scratch/create.log" 2>&1 ||
        die "cannot create the test model: $(tail -n 1 "$scratch/create.log")"
}

export SEANCE_TEST_OLLAMA_MODELS=${SEANCE_TEST_OLLAMA_MODELS:-$cache/ollama-models}
need ollama conda 'ollama=0.24=cpu*' conda 'ollama=*=cpu*' conda ollama
if [ -z "${SEANCE_TEST_OLLAMA:-}" ]; then
    SEANCE_TEST_OLLAMA=127.0.0.1:$(free_port)
    export SEANCE_TEST_OLLAMA
    start_server ollama env HOME="$scratch" OLLAMA_HOST="$SEANCE_TEST_OLLAMA" \
        OLLAMA_MODELS="$SEANCE_TEST_OLLAMA_MODELS" OLLAMA_NO_CLOUD=1 ollama serve
    wait_for_server test_ollama list
fi
test_ollama show smollm2-test >/dev/null 2>&1 || create_test_model
say "Ollama is at $SEANCE_TEST_OLLAMA, with the model smollm2-test"
