"""Usage: symbol_server.py FOLDER. A debuginfod on loopback that serves FOLDER/BUILD_ID and prints its port.

It adds each build id that it is asked for to FOLDER/asked. If FOLDER/stall exists, it stops in mid-answer."""
import http.server
import pathlib
import sys
import threading

folder = pathlib.Path(sys.argv[1])


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        build_id = self.path.split("/")[2]
        with open(folder / "asked", "a") as asked:
            print(build_id, file=asked)
        if not (folder / build_id).exists():
            self.send_error(404)
            return
        body = (folder / build_id).read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if (folder / "stall").exists():
            self.wfile.write(body[:100])
            threading.Event().wait()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
