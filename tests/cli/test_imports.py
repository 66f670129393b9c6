import ast
import subprocess
import sys
from pathlib import Path

CLIENTS = Path(__file__).parents[2] / "clients"


def modules_after(code, **env):
    script = f"import atexit, sys; atexit.register(lambda: print(*filter(sys.modules.get, sys.modules))); {code}"
    done = subprocess.run([sys.executable, "-c", script], env=env or None, capture_output=True, text=True, check=False)
    return set(done.stdout.split())


def test_clients_import_only_the_standard_library():
    imported = set()
    for file in CLIENTS.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)
    assert "socket" in imported
    imported.remove("memd.clients.memd_client")  # The example uses the client.
    assert {name.partition(".")[0] for name in imported} <= sys.stdlib_module_names


def test_the_command_line_loads_only_the_core_the_api_the_hosts_and_the_client():
    loaded = modules_after("from memd.cli.main import build_app; build_app()")
    packages = {name.split(".")[1] for name in loaded if name.startswith("memd.")}
    assert packages == {"cli", "core", "api", "hosts", "clients"}
    assert not loaded & {"tomlkit", "yaml", "backports.zstd", "compression.zstd"}


def test_serve_loads_nothing_of_the_command_line(daemon):
    # A second daemon for one home makes its imports and then gives up.
    loaded = modules_after("from memd.cli.main import main; sys.argv[1:] = ['serve']; main()", **daemon.env)
    assert "memd.daemon.serve" in loaded
    assert not loaded & {"typer", "rich", "pygments", "tomlkit", "memd.cli.commands"}
