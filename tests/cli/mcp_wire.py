"""`memd mcp`, spoken to line by line."""

import json


class Bridge:
    def __init__(self, process):
        self.process = process

    def send(self, method, request_id=None, **params):
        numbered = {} if request_id is None else {"id": request_id}
        print(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **numbered}), file=self.process.stdin)
        self.process.stdin.flush()

    def reply(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, method, request_id=1, **params):
        self.send(method, request_id, **params)
        return self.reply()

    def greet(self, revision="2025-06-18"):
        client = {"name": "test", "version": "1"}
        greeting = self.ask("initialize", 0, protocolVersion=revision, capabilities={}, clientInfo=client)
        self.send("notifications/initialized")
        return greeting["result"]
