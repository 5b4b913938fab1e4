#!/usr/bin/env python3
"""Usage: mirror.py FOLDER CERTIFICATE KEY

Serves a folder over HTTPS on loopback, prints its port, and logs each path to ./requests. Beside a path P:
    P.status    answers with the status in it
    P.redirect  redirects to the address in it
    P.fault     cut: breaks off halfway; stall: never answers; endless: never ends; bomb: 64 MiB, compressed
A folder is listed as a page of links, or as GitHub's array if FOLDER/json-listings exists.
"""
import gzip
import http.server
import json
import pathlib
import ssl
import sys
import threading

root = pathlib.Path(sys.argv[1]).resolve()


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        with open("requests", "a") as log:
            print(self.path, file=log)
        path = pathlib.Path(self.translate_path(self.path))
        told = {kind: file.read_text().strip() for kind in ("status", "redirect", "fault")
                if (file := pathlib.Path(f"{path}.{kind}")).exists()}
        fault = told.get("fault")
        if "status" in told:
            self.answer(int(told["status"]), b"[]")
        elif "redirect" in told:
            self.answer(302, Location=told["redirect"])
        elif fault == "cut":
            self.answer(200, b"[]", Content_Length="100")
        elif fault == "stall":
            threading.Event().wait()
        elif fault == "bomb":
            self.answer(200, gzip.compress(b" " * (64 << 20), 1), Content_Encoding="gzip")
        elif fault == "endless":
            self.answer(200)
            while True:
                self.wfile.write(b" " * 65536)
        elif path.is_dir() and (root / "json-listings").exists():
            body = json.dumps([{"name": entry.name, "type": "file"} for entry in path.iterdir()]).encode()
            self.answer(200, body, Content_Length=str(len(body)))
        else:
            super().do_GET()


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), lambda *given: Handler(*given, directory=root))
server.handle_error = lambda *_: None
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(*sys.argv[2:])
server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
