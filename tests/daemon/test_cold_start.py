import ssl
import subprocess
import sys
from functools import partial

from memd.api.events import TOOL_NAMES
from memd.api.tools import TOOLS
from tests.harness import MEMD, Daemon, put_memory
from tests.model_service import ModelService

FIRST_ANSWER = """
import sys
from memd.core.home import Home
from memd.daemon.serve import App

[hook] = [each for each in App(Home.from_environment(), print).first_bindings if each.method.name == "hook"]
payload = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": sys.argv[1]}
print(hook.handler(hook.method.params(host="codex", payload=payload, tools=True)).stdout, *sys.modules)
"""
LATER = {"numpy", "yaml", "h11", "watchfiles", "markdown_it", "memd.transfer", "memd.sync", "memd.forgetting"}
LATER |= {"memd.api.admin", "memd.skills", "memd.models.queue", "memd.guards", "memd.metrics", "memd.hosts.loading"}


def test_a_hook_knows_the_name_of_every_tool():
    assert list(TOOL_NAMES) == [tool.name for tool in TOOLS]


def test_the_first_answer_loads_nothing_that_can_wait(sandbox, repo):
    put_memory(repo, "rule", "---\ncues: [merge a pull request]\n---\nSquash merge pull requests.")
    command = [sys.executable, "-P", "-c", FIRST_ANSWER, repo]
    printed = subprocess.check_output(command, env=Daemon(sandbox).env, text=True)
    assert "Squash merge" in printed
    assert LATER & set(printed.split()) == set()


def test_a_daemon_that_started_without_openssl_speaks_https_and_checks_the_certificate(sandbox):
    certificate, key = sandbox / "certificate.pem", sandbox / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    service = ModelService(lambda *_: {"data": [{"id": "small"}]})
    service.server.socket = context.wrap_socket(service.server.socket, server_side=True)
    start = partial(Daemon, sandbox, (sys.executable, "-P", MEMD, "serve"), MEMD_MODEL__PROVIDER="endpoint")
    url = service.url.replace("http:", "https:")
    with service:
        with start(MEMD_MODEL__URL=url, SSL_CERT_FILE=str(certificate)) as daemon:
            assert daemon.call("models")["models"] == ["small"]
        with start(MEMD_MODEL__URL=url) as daemon:
            assert "CERTIFICATE_VERIFY_FAILED" in daemon.call("models")["problem"]
