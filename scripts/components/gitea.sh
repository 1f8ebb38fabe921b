# shellcheck shell=bash disable=SC2154 # scratch comes from the harness
# A real Gitea on a free loopback port, with one user, 'tester'.
# Sets SEANCE_TEST_GITEA to its address, and SEANCE_TEST_GITEA_TOKEN to that user's token.

need gitea conda gitea

# Gitea will not run as root, so root runs it as the user 'nobody', from a copy that is within reach.
gitea_home=$scratch/gitea
mkdir "$gitea_home"
cp -L "$(command -v gitea)" "$gitea_home/gitea"
gitea_port=$(free_port)
export SEANCE_TEST_GITEA=http://127.0.0.1:$gitea_port
cat >"$gitea_home/app.ini" <<END
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $gitea_port
ROOT_URL = $SEANCE_TEST_GITEA/
DISABLE_SSH = true
OFFLINE_MODE = true
[api]
MAX_RESPONSE_ITEMS = 3
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
END
test_gitea=(env -C "$gitea_home" HOME="$gitea_home" ./gitea --work-path "$gitea_home" --config "$gitea_home/app.ini")
if [ "$(id -u)" = 0 ]; then
    chmod o+x "$scratch"
    chown -R nobody "$gitea_home"
    test_gitea=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups env USER=nobody "${test_gitea[@]}")
fi

start_server gitea "${test_gitea[@]}" web
wait_for_server python3 -c 'import http.client, sys
server = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
server.request("GET", "/api/v1/version")
sys.exit(server.getresponse().status != 200)' "$gitea_port"
"${test_gitea[@]}" admin user create --username tester --email tester@example.invalid \
    --random-password --must-change-password=false >/dev/null
SEANCE_TEST_GITEA_TOKEN=$("${test_gitea[@]}" admin user generate-access-token --username tester --scopes all --raw | tail -n 1)
export SEANCE_TEST_GITEA_TOKEN
say "Gitea is at $SEANCE_TEST_GITEA"
