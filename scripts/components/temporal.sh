# shellcheck shell=bash disable=SC2154 # cache comes from the harness
# The Temporal server, and nginx and openssl to put TLS and an API key in front of it. Nothing is
# started here: each test runs a server of its own, which it may kill.

need temporal conda temporalio-cli
need openssl conda openssl
need nginx conda nginx
# conda's bin/nginx is a wrapper that cannot be run through a link.
link_program "$cache/conda/nginx/sbin/nginx" || true
